// A page offers and shows only what its visitor has a right to.

import assert from "node:assert/strict";
import { button } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { refund } from "../rig/world.js";

scenario("an owner is told that someone else must approve an R3 call", async ({ team }) => {
  const page = await team.open("ada", reviewPath(await team.review([refund()])));
  assert.match(await page.getByRole("main").innerText(), /for someone else to decide/);
  assert.equal(await button(page, "Approve").count(), 0);
});

scenario("an operator sees another tenant's work without its payloads", async ({ team, openAsOperator }) => {
  const review = await team.review([refund({ order: "PRIVATE" })], { input: { message: "PRIVATE" } });
  const page = await openAsOperator("/console/overview");

  const lists = ["/console", "/console/tasks"].map((path) => `${path}?tenant=${team.tenant}`);
  for (const path of [...lists, reviewPath(review), taskPath(review.task_id)]) {
    await page.goto(path);
    assert.ok((await page.getByRole("main").innerText()).includes(`ada of ${team.tenant}`), path);
    assert.doesNotMatch(await page.content(), /PRIVATE/, path);
  }
});
