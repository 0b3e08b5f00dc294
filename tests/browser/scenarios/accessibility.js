// The pages that are used most, read by axe-core and fitted to a phone. The slow tests read every kind of page.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { call, refund } from "../rig/world.js";

scenario("the inbox, a review and a task pass axe in light and dark, and fit a phone", async ({ team }) => {
  await team.deadLetters(1, "billing");
  const review = await team.review([call("get_order", { id: "A-1042" }), refund()]);
  const paths = { inbox: "/console", review: reviewPath(review), task: taskPath(review.task_id) };
  assert.deepEqual(await accessibilityFaults(team, paths), []);
});
