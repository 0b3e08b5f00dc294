// A page that is out of date decides nothing.

import assert from "node:assert/strict";
import { button, follow, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { refund } from "../rig/world.js";

// Without the script the page stays as it was loaded, as it does between two refreshes.
const FROZEN = { javaScriptEnabled: false };

scenario("approving on a stale page is a conflict, shows the current plan and sends nothing", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("grace", reviewPath(review), FROZEN);
  await team.decide("linus", review, "revise", { arguments: { order: "A-1042", cents: 49000 } });

  assert.equal(await press(page, "Approve"), 409);
  assert.match(await page.getByRole("alert").innerText(), /was not done.*changed while you had it open/);
  assert.equal(await button(page, "Approve").count(), 0);
  await follow(page, "Pays back 49000 cents");

  // Only a task that has ended can prove that nothing was on its way.
  await team.decide("grace", await team.reviewOf(review.task_id), "reject");
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, []);
});

scenario("the second of two approvers is told who was first", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("grace", reviewPath(review), FROZEN);
  await team.decide("linus", review, "approve");

  assert.equal(await press(page, "Approve"), 409);
  const shown = await page.getByRole("main").innerText();
  assert.match(shown, /linus approved it/);
  assert.doesNotMatch(shown, /This call has not been sent/);
  await team.reaches(review.task_id, "succeeded");
  assert.equal(team.stage.writes.length, 1);
});
