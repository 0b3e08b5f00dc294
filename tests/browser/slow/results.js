// A handoff's result and a task's input are typed into the same form as an answer.

import assert from "node:assert/strict";
import { errorAt, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";

scenario("a handoff has a field for each part of the result that its agent must give", async ({ rig, team }) => {
  await rig.apply(`agents:
  assessor:
    planner: { http: { url: "WORLD/plan" } }
    output_schema: { type: object, required: [cents], properties: { cents: { type: integer, maximum: 5000 } } }`);
  const review = await team.review([{ type: "handoff", reason: "Needs a phone call" }], { agent: "assessor" });
  const page = await team.open("linus", reviewPath(review));
  await page.getByLabel("cents").fill("22,500");
  assert.equal(await press(page, "Mark as done by hand"), 422);
  assert.equal(await errorAt(page.getByLabel("cents")), "It may be at most 5000.");
  await page.getByLabel("cents").fill("2,250");
  await press(page, "Mark as done by hand");
  assert.deepEqual((await team.reaches(review.task_id, "succeeded")).output, { cents: 2250 });
});

scenario("an input that starts with a bracket is submitted as text", async ({ team }) => {
  const page = await team.open("ada", "/console/submit?agent=helper");
  await page.getByLabel("Input").fill("[URGENT] refund");
  await press(page, "Submit");
  assert.equal((await team.reaches(page.url().split("/").at(-1), "succeeded")).input, "[URGENT] refund");
});
