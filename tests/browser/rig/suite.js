// Runs every scenario of a folder on one installation, in one browser.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { startRig, stopAll } from "./index.js";
import { scenarios } from "./scenario.js";

// Several of them mostly wait for a page's next refresh.
const CONCURRENCY = 3;

export async function suite(title, folder, options) {
  for (const file of readdirSync(folder)) await import(new URL(file, folder));

  describe(title, { concurrency: CONCURRENCY }, () => {
    const stops = [];
    let rig;
    before(async () => {
      rig = await startRig(stops, options);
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
}
