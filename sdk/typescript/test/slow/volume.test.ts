/** A function of many steps. A relay counts the bytes of its connection. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { durable } from "leasehold";
import { startStage } from "../support/apps.js";
import { startRelay } from "../support/relay.js";

const relay = await startRelay();
const { fleet, ada, connectApp, output } = await startStage({
  apiFlags: ["--connect-url", `ws://127.0.0.1:${relay.port}/v1/connect`],
});
relay.target = await fleet.worker.port;

test("1,000 steps send ten times the bytes of 100, and the function starts once", async () => {
  let starts = 0;
  const counter = durable({
    name: "counter",
    budget: { max_steps: 1000 },
    async run(steps: number, ctx) {
      starts++;
      for (let step = 0; step < steps; step++) await ctx.step("count", () => "x".repeat(100));
      return steps;
    },
  });
  await connectApp({ name: "counter", agents: [counter] });
  async function bytes(steps: number) {
    const before = relay.bytes;
    assert.equal(await output(await ada.tasks.submit(counter, steps)), steps);
    return relay.bytes - before;
  }
  const ratio = (await bytes(1000)) / (await bytes(100));
  assert(ratio > 9 && ratio < 11, String(ratio));
  assert.equal(starts, 2);
});
