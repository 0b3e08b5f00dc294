// An approver sees the votes so far, what is used of each allowance, and that the task has read untrusted content.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { button, card, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { payouts } from "../rig/tour.js";

scenario("a review shows its votes, allowances and untrusted reads, and the last vote sends it", async ({ team }) => {
  const { large, paths } = await payouts(team);
  const paid = () => team.stage.writes.map(({ body }) => body.cents);

  const first = await team.open("linus", paths.untrusted);
  assert.match(await first.getByRole("main").innerText(), /has read untrusted content from .?read_invoice/);

  await first.goto(paths.votes);
  assert.doesNotMatch(await first.getByRole("main").innerText(), /untrusted/);
  const allowances = await card(first, "Allowances");
  assert.match(allowances, /all_payouts\s+40,?000 of 500,?000 used/);
  assert.match(allowances, /per_supplier for Brightside Roasters\s+40,?000 of 100,?000 used.*takes 75,?000/);
  assert.match(allowances, /may go 15,?000 beyond this allowance/);
  assert.match(await card(first, "votes"), /^0 of 2 votes/);

  assert.equal(await press(first, "Approve"), 200);
  assert.match(await card(first, "Your decision"), /Your vote is recorded/);
  assert.equal(await button(first, "Approve").count(), 0);
  assert.deepEqual(await accessibilityFaults(team, paths), []);
  assert.deepEqual(paid(), [40000]);

  const second = await team.open("grace", paths.votes);
  assert.match(await card(second, "votes"), /^1 of 2 votes\s+linus agreed/);
  await press(second, "Approve");
  await team.reaches(large.task_id, "succeeded");
  assert.deepEqual(paid(), [40000, 75000]);

  await second.goto(paths.allowances);
  assert.match(await card(second, "Allowances"), /per_supplier\s+Brightside Roasters\s+115,?000 of 100,?000/);
});
