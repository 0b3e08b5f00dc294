// Transcripts, feedback, and an agent's two versions side by side.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { follow, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { CANDIDATE, LIVE, trial } from "../rig/trial.js";

scenario("a shadow's other write and its transcript are shown as text, and a user gives feedback", async (visit) => {
  const { rig, team } = visit;
  const { live, paths } = await trial(rig, team, "adviser");
  const page = await team.open("ada", paths.versions);
  const proposed = await page.locator("#shadows pre").allTextContents();
  assert.deepEqual(proposed, [`add_note {"text":"${LIVE}"} (succeeded)`, `add_note {"text":"${CANDIDATE}"}`]);
  assert.deepEqual(team.stage.writes, [{ path: "/notes", body: { text: LIVE } }]);
  await follow(page, "Shadow, with other writes");
  assert.match(await page.getByRole("heading", { level: 1 }).innerText(), /shadow/i);

  await page.goto(paths.transcript);
  const said = () => page.locator(".transcript pre").allTextContents();
  assert.deepEqual([(await said())[1], (await said()).at(-1)], ["Where is my grinder?", CANDIDATE]);
  assert.equal(await page.locator("[data-injected]").count(), 0);
  await follow(page, "Earlier");
  assert.match((await said()).at(-1), /^Calls add_note /);

  await page.goto(paths["task-with-feedback"]);
  await page.getByLabel("Note").fill("No refund came.");
  await press(page, "Bad");
  const { items } = await team.api.ada("GET", `/v1/tasks/${live}/feedback`);
  assert.deepEqual(
    items.map(({ user, score, note }) => `${user} ${score} ${note}`),
    ["linus 0.5 It promised too much.", "ada 0 No refund came."],
  );
});

scenario("the pages of a trial pass axe in light and dark, and fit a phone", async ({ rig, team }) =>
  assert.deepEqual(await accessibilityFaults(team, (await trial(rig, team, "consultant")).paths), []),
);
