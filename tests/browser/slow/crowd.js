// Pages over 100,000 rows of each kind.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { follow, main } from "../rig/browser.js";
import { crowd } from "../rig/crowd.js";
import { scenario } from "../rig/scenario.js";

scenario("with 100,000 rows every page loads, stays small and leads on to the rest", async ({ t, rig, team }) => {
  const paths = await crowd(rig, team, 100_000);
  const page = await team.open("grace", "/console");
  assert.match(await main(page), /Approvals 100,001/);
  for (const [name, path] of Object.entries(paths)) {
    const reply = await page.goto(path);
    assert.equal(reply.status(), 200, name);
    assert.ok((await reply.body()).length < 100_000, name);
    t.diagnostic(`${name}: ${Math.round(reply.request().timing().responseStart)} ms`);
  }

  const rows = () => page.locator("a.row").evaluateAll((all) => all.map((row) => row.href));
  for (const name of ["inbox", "history", "tasks", "threads", "users"]) {
    await page.goto(paths[name]);
    const first = await rows();
    await follow(page, "Next page");
    assert.equal(new Set([...first, ...(await rows())]).size, 2 * first.length, name);
  }
  const { inbox, overview, search } = paths;
  assert.deepEqual(await accessibilityFaults(team, { inbox, overview, search }), []);
});
