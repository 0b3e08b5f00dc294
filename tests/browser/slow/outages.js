// A destination that is down, as an operator and a task's owner see it.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { scenario } from "../rig/scenario.js";
import { taskPath } from "../rig/team.js";
import { until } from "../rig/until.js";

const OVERVIEW = "/console/overview";

scenario("the overview shows an operator an outage until it is over", async ({ team, openAsOperator }) => {
  const tasks = await team.outage(6);
  const page = await openAsOperator(OVERVIEW);
  const outages = (of) => of.getByRole("region", { name: "Outages" });
  const row = outages(page).getByRole("row", { name: "/plan/returns" });
  // A task that is sent as a probe does not count as waiting, and its page gives no reason.
  await until("the outage, with all six tasks waiting", async () => {
    await page.reload();
    return /planner\tDown\t.*\tHTTP 503\t6$/.test(await row.innerText());
  });
  assert.deepEqual(await accessibilityFaults(team, { outage: OVERVIEW }, openAsOperator), []);

  const tenants = await team.open("grace", OVERVIEW);
  assert.equal(await outages(tenants).count(), 0);
  await until("the task's page to name its planner", async () => {
    await tenants.goto(taskPath(tasks[0]));
    return (await tenants.locator(".notice", { hasText: "/plan/returns" }).count()) === 1;
  });

  team.stage.isPlannerDown = false;
  await Promise.all(tasks.map((id) => team.reaches(id, "succeeded")));
  await page.reload();
  assert.equal(await row.filter({ hasText: "Down" }).count(), 0);
});
