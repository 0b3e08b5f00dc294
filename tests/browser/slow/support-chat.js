// The support-chat example, as its customer uses it.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { button } from "../rig/browser.js";
import { stopAll } from "../rig/index.js";
import { scenario } from "../rig/scenario.js";
import { startSupportChat } from "../rig/support-chat.js";
import { until } from "../rig/until.js";

const ASKED = "Please refund <b data-injected>A2</b>";
const SORRY = "I am sorry about your coffee grinder. A colleague will check the refund.";
const PAID = "We have paid back 1800 cents for order A2. The money should reach you within three working days.";

scenario("the example's chat streams, waits, outlives its worker and refunds once", async ({ t, newPage }) => {
  const stops = [];
  t.after(() => stopAll(stops));
  const chat = await startSupportChat(stops);
  const origins = [chat.url, chat.shopUrl];
  const page = await newPage({ origins });
  const messages = () => page.getByRole("log").locator("p").allTextContents();
  const draftIs = (text) =>
    until(`"${text}"`, async () => (await page.locator("#draft").textContent()).trim() === text);
  const shows = (text) => page.getByText(text).waitFor();
  const has = (count) => until(`${count} messages`, async () => (await messages()).length >= count);
  async function say(text) {
    await page.getByLabel("Message", { exact: true }).fill(text);
    await button(page, "Send").click();
  }

  await page.goto(chat.shopUrl);
  await say(ASKED);
  chat.allowWords(2);
  await draftIs("I am");
  chat.allowWords(3);
  await draftIs("I am sorry about your");
  await page.reload();
  await draftIs("I am sorry about your");

  chat.allowWords(Infinity);
  await shows("Waiting for a colleague's approval");
  await page.reload();
  await shows("Waiting for a colleague's approval");
  assert.deepEqual(await messages(), [ASKED, SORRY]);
  assert.equal(await button(page, "Allow").count(), 0);
  const direct = await page.request.post(`${chat.shopUrl}/shop/refunds`, { data: { order: "A2" } });
  assert.equal(direct.status(), 404);
  assert.deepEqual(chat.refunds, []);

  chat.allowWords(4);
  const [review] = (await chat.staff("GET", "/v1/reviews?status=open")).items;
  const approval = { decision: "approve", expected_version: review.version, plan_hash: review.call.plan_hash };
  await chat.staff("POST", `/v1/reviews/${review.id}/decision`, approval);
  await draftIs("We have paid back");
  await chat.killWorker();
  await chat.startWorker();
  await draftIs("");
  chat.allowWords(Infinity);
  await has(3);
  const events = await chat.staff("GET", `/v1/tasks/${review.task_id}/events`);
  assert.ok(events.items.some(({ type }) => type === "lease.lost"));

  // The stand-in knows which order is meant only from the earlier turn.
  await say("What was in that order?");
  await has(5);
  const answer = "Order A2 is a coffee grinder for 1800 cents, and it is lost by the carrier.";
  assert.deepEqual(await messages(), [ASKED, SORRY, PAID, "What was in that order?", answer]);
  assert.equal(await page.locator("[data-injected]").count(), 0);

  await say("Call me Ada");
  await shows("Remembers this about you: Likes to be called Ada");
  await button(page, "Allow").click();
  await page.getByRole("log").getByText("I will remember that.").waitFor();
  assert.equal(chat.refunds.length, 1);
  assert.match(chat.refunds[0], /^Refunded 1800 cents for A2 to customer-/);

  const cookies = await page.context().cookies();
  const opened = [page];
  async function asThisCustomer(_, options) {
    opened.push(await newPage({ origins, ...options }));
    await opened.at(-1).context().addCookies(cookies);
    return opened.at(-1);
  }
  assert.deepEqual(await accessibilityFaults(null, { chat: chat.shopUrl }, asThisCustomer), []);
  await Promise.all(opened.map((each) => each.goto("about:blank")));
});
