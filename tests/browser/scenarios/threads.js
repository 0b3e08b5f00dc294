// Threads and memories in the console.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { CHAT_APP } from "../rig/app.js";
import { button, follow, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { threadPath } from "../rig/team.js";
import { conversations } from "../rig/tour.js";
import { until } from "../rig/until.js";
import { call, finish, refund } from "../rig/world.js";

const THREADS = "/console/threads";
const markup = (who) => `"></textarea><b data-injected>${who}</b>&amp;`;
const field = (page) => page.getByRole("textbox", { name: "Message" });
const said = (page) => page.getByRole("list", { name: "Messages" }).locator("p").allTextContents();
const endsWith = (page, text) => until(`the last words to be ${text}`, async () => (await said(page)).at(-1) === text);

scenario("a user talks to an agent, whose words stream and whose refund waits", async ({ t, rig, team }) => {
  const app = await rig.connectApp({ app: CHAT_APP, build: "1", name: "desk" });
  t.after(app.close);
  const page = await team.open("ada", THREADS);
  await page.getByRole("combobox", { name: "Agent" }).selectOption("concierge");
  await field(page).fill(markup("user"));
  await press(page, "Send");

  const first = await app.nextStep();
  await field(page).fill("Refund it,\nplease.");
  first.say("One ");
  await endsWith(page, "One ");
  first.say(markup("agent"));
  const whole = `One ${markup("agent")}`;
  await endsWith(page, whole);
  assert.equal(await page.locator("[data-injected]").count(), 0);
  first(finish(whole));

  // What was typed while the page refreshed is still there to be sent.
  await press(page, "Send");
  (await app.nextStep())(refund());
  await page.getByRole("link", { name: "See refund" }).waitFor();
  assert.deepEqual(team.stage.writes, []);
  await team.decide("linus", (await team.openReviews())[0], "approve");
  (await app.nextStep())(finish("It is paid."));
  await endsWith(page, "It is paid.");
  assert.deepEqual(await said(page), [markup("user"), whole, "Refund it,\nplease.", "It is paid."]);
  assert.equal(await page.locator("[data-injected]").count(), 0);
  assert.equal(team.stage.writes.length, 1);
});

scenario("steering from a thread's page withdraws a refund, and a turn that fails says so", async ({ team }) => {
  const task = await team.say("ada", "returns", "Refund A-1042", [refund(), finish("Stopped.")]);
  await team.reviewOf(task);
  const page = await team.open("ada", threadPath("returns", "ada"));
  await field(page).fill("Stop, wrong order");
  await press(page, "Steer");
  await endsWith(page, "Stopped.");
  assert.deepEqual(await said(page), ["Refund A-1042", "Stop, wrong order", "Stopped."]);
  assert.deepEqual([await team.openReviews(), team.stage.writes], [[], []]);

  await team.say("ada", "returns", "Try again", [{ type: "fail", reason: "No such order" }]);
  await page.getByText("ended without an answer").waitFor();
});

scenario("an admin reads a member's thread but cannot speak in it, and its owner erases it", async ({ team }) => {
  const key = markup("key");
  await team.reaches(await team.say("ada", key, "Hello", [finish("Hello, Ada.")]), "succeeded");
  const admin = await team.open("grace", THREADS);
  assert.equal(await admin.locator("a.row").count(), 0);
  await admin.getByLabel("Owner").fill("ada");
  await press(admin, "Show");
  await follow(admin, key);
  assert.deepEqual(await said(admin), ["Hello", "Hello, Ada."]);
  assert.equal(await admin.locator("textarea, [data-injected]").count(), 0);

  await team.add("eve", { roles: ["member"] });
  const stranger = await team.open("eve", THREADS);
  assert.equal((await stranger.goto(threadPath(key, "ada"))).status(), 404);

  const owner = await team.open("ada", THREADS);
  await follow(owner, key);
  await unfold(owner, "Erase");
  // The answer is held back until the page has found its thread gone.
  await owner.route("**", async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    const gone = owner.waitForResponse((response) => response.status() === 404);
    const response = await route.fetch({ maxRedirects: 0 });
    await gone;
    await route.fulfill({ response });
  });
  await press(owner, "Erase this thread");
  assert.match(await owner.getByRole("main").innerText(), /No threads yet/);
  assert.deepEqual((await team.api.ada("GET", "/v1/threads")).items, []);
});

scenario("a user agrees to a memory, sees it as text, changes it and has it forgotten", async ({ team }) => {
  const memories = async () => (await team.api.ada("GET", "/v1/memories")).items.map(({ content }) => content);
  const remember = call("remember", { name: "language", content: markup("memory") });
  const task = await team.say("ada", "likes", "Remember this", [remember, finish("Noted.")]);
  await team.reviewOf(task);
  const page = await team.open("ada", threadPath("likes", "ada"));
  await follow(page, "Decide on remember");
  assert.deepEqual(await memories(), []);
  await press(page, "Approve");
  await team.reaches(task, "succeeded");
  assert.deepEqual(await memories(), [markup("memory")]);

  assert.equal(await button(await team.open("grace", `${THREADS}?owner=ada`), "Forget language").count(), 0);
  await page.goto(THREADS);
  const memory = page.getByRole("textbox", { name: "language" });
  assert.equal(await memory.inputValue(), markup("memory"));
  assert.equal(await page.locator("[data-injected]").count(), 0);
  await memory.fill("German,\nbriefly");
  await press(page, "Save language");
  assert.deepEqual(await memories(), ["German,\nbriefly"]);
  await press(page, "Forget language");
  assert.deepEqual(await memories(), []);
});

scenario("the pages of threads and memories pass axe in light and dark, and fit a phone", async ({ team }) =>
  assert.deepEqual(await accessibilityFaults(team, await conversations(team)), []),
);
