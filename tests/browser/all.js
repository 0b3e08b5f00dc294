// Runs every scenario on one installation, in one browser.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { startRig, stopAll } from "./rig/index.js";
import { scenarios } from "./rig/scenario.js";

// Several of them mostly wait for a page's next refresh.
const CONCURRENCY = 3;

for (const file of readdirSync(new URL("scenarios", import.meta.url))) await import(`./scenarios/${file}`);

describe("the console and OIDC", { concurrency: CONCURRENCY }, () => {
  const stops = [];
  let rig;
  before(async () => {
    rig = await startRig(stops);
  });
  after(() => stopAll(stops));

  for (const { name, body, tenant } of scenarios) {
    test(name, async (t) => {
      const { close, ...visit } = await rig.visit(tenant);
      t.after(close);
      await body({ t, rig, ...visit });
      assert.deepEqual(visit.offences, []);
    });
  }
});
