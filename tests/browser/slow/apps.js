// An app that is away and then connects, as an operator and a task's owner see it.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { APP } from "../rig/app.js";
import { scenario } from "../rig/scenario.js";
import { taskPath } from "../rig/team.js";
import { until } from "../rig/until.js";

const OVERVIEW = "/console/overview";
const apps = (page) => page.getByRole("region", { name: "Apps" });

scenario("the overview shows who is connected, and a task its build", async ({ t, rig, team, openAsOperator }) => {
  const task = await team.submit([], { agent: "stock" });
  await team.reaches(task, "waiting");
  const overview = await openAsOperator(OVERVIEW);
  const row = apps(overview).getByRole("row", { name: APP });
  assert.match(await row.innerText(), /Not connected, with 1 task waiting/);
  const page = await team.open("ada", taskPath(task));
  assert.match(await page.locator("p.notice:visible").innerText(), new RegExp(`app ${APP}`));
  const build = page.locator("dt:text-is('Build') + dd");
  assert.equal(await build.count(), 0);

  // An app chooses both names, so they must stay text, and a long one must not widen the page.
  const hello = { build: `<b>${"0123456789abcdef".repeat(4)}</b>`, name: "<i>host</i>:7", slots: 4 };
  const app = await rig.connectApp(hello);
  t.after(app.close);
  const decide = await app.nextStep();
  const cells = await until("the overview to show the step under way", async () => {
    await overview.reload();
    const found = await row.getByRole("cell").allTextContents();
    return found.at(-1) === "1 of 4" && found;
  });
  assert.deepEqual(cells.slice(0, 3), [hello.build, hello.name, "worker-1"]);
  assert.deepEqual(await accessibilityFaults(team, { apps: OVERVIEW }, openAsOperator), []);
  assert.equal(await apps(await team.open("grace", OVERVIEW)).count(), 0);

  decide({ type: "finish", output: 12 });
  await team.reaches(task, "succeeded");
  await page.reload();
  assert.equal(await build.textContent(), hello.build);
  assert.deepEqual(await accessibilityFaults(team, { build: taskPath(task) }), []);
});
