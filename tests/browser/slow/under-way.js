// A page that stays open says what is happening, and never more than has happened.

import assert from "node:assert/strict";
import { button, card, heading, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { until } from "../rig/until.js";
import { ask, call, refund } from "../rig/world.js";

const shows = (page, text) => page.getByText(text).first().waitFor();

/** Gives the function that lets the receiver answer. */
function holdWrites(t, { stage }) {
  let answer;
  stage.writesAnswered = new Promise((resolve) => {
    answer = resolve;
  });
  t.after(() => answer());
  return answer;
}

scenario("an approval is followed live, from a paused task to the receipt", async ({ t, team }) => {
  const review = await team.review([refund()]);
  await team.api.ada("POST", `/v1/tasks/${review.task_id}/pause`);
  const page = await team.open("linus", reviewPath(review));
  await press(page, "Approve");
  assert.match(await card(page, "What came of it"), /has not been sent yet.*paused/is);
  assert.deepEqual(team.stage.writes, []);

  const answer = holdWrites(t, team);
  await team.api.ada("POST", `/v1/tasks/${review.task_id}/resume`);
  await shows(page, "its answer is awaited");
  answer();
  await shows(page, "receipt-1");
  assert.equal(team.stage.writes.length, 1);
});

scenario("the second call of a step says that it waits for the first", async ({ team }) => {
  const calls = [100, 200].flatMap((cents) => refund({ cents }).calls);
  const task = await team.submit([{ type: "call_tools", calls }]);
  const [, second] = await until("both reviews", async () => {
    const open = await team.openReviews();
    return open.length === 2 && open.sort((a, b) => a.call.arguments.cents - b.call.arguments.cents);
  });
  const page = await team.open("linus", reviewPath(second));
  await press(page, "Approve");
  await team.reaches(task, "in_review");
  await shows(page, /has not been sent yet\. A person must first decide/);
  assert.match(await card(page, "waits for now"), /100 cents/);
  assert.deepEqual(team.stage.writes, []);
});

scenario("a task is pausing and then cancelling while its write is under way", async ({ t, team }) => {
  const answer = holdWrites(t, team);
  const task = await team.submit([call("add_note", { text: "One" }), call("add_note", { text: "Two" })]);
  await until("the write", () => team.stage.writes.length);
  const page = await team.open("ada", taskPath(task));
  await press(page, "Pause");
  assert.match(await heading(page), /pausing/i);
  assert.equal(await button(page, "Pause").count(), 0);
  await unfold(page, "Cancel");
  await press(page, "Cancel the task");
  assert.match(await heading(page), /cancelling/i);
  assert.equal(await page.locator("#actions :is(button, summary)").count(), 0);

  answer();
  await page.getByRole("heading", { name: "support cancelled" }).waitFor();
  assert.equal(team.stage.writes.length, 1);
});

scenario("an approval whose reply was lost is said to be taken, and is sent once", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("linus", reviewPath(review), { javaScriptEnabled: false });
  const loseReply = async (route) => {
    await route.fetch({ maxRedirects: 0 });
    await route.abort("connectionreset");
  };
  await page.route("**/console/reviews/*", loseReply, { times: 1 });
  await button(page, "Approve").click();
  await team.reaches(review.task_id, "succeeded");

  const reply = await page.reload();
  assert.equal(reply.request().redirectedFrom()?.method(), "POST");
  assert.match(await card(page, "What came of it"), /receipt-1/);
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(team.stage.writes.length, 1);
});

scenario("rows stay still under the pointer and under a selection, and the page says so", async ({ team }) => {
  const first = await team.review([ask("Which colour?")]);
  await team.review([ask("Which size?")]);
  const page = await team.open("linus", "/console");
  const [colour, size] = ["colour", "size"].map((name) => page.getByRole("link", { name: `Which ${name}?` }));
  await size.hover();
  const place = await size.boundingBox();
  await team.decide("ada", first, "answer", { answer: "Teal" });
  await shows(page, "There is news");
  assert.deepEqual(await size.boundingBox(), place);
  await page.mouse.move(0, 0);
  await colour.waitFor({ state: "detached" });
  await page.getByText("There is news").waitFor({ state: "hidden" });

  await size.locator("strong").selectText();
  await team.review([ask("Which day?")]);
  await shows(page, "There is news");
  assert.equal(await page.evaluate(() => String(getSelection())), "Which size?");
  await page.evaluate(() => getSelection().empty());
  await shows(page, "Which day?");
});

scenario("a review that expires while it is open says so", async ({ rig, team }) => {
  await rig.apply(`
tools:
  flash_sale:
    description: Start a sale.
    risk: R2
    approval: { expires: 8s }
    http: { method: POST, url: "WORLD/sales" }
agents:
  seller: { planner: { http: { url: "WORLD/plan" } }, tools: [flash_sale] }`);
  const page = await team.open("linus", "/console");
  const review = await team.review([call("flash_sale", {})], { agent: "seller" });
  await page.goto(reviewPath(review));
  await shows(page, "This review expired");
  assert.equal(await button(page, "Approve").count(), 0);
  assert.ok(await page.getByText("Expires", { exact: true }).isHidden());
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, []);
});
