/** The watchdog. Both tests wait it out, so they run side by side. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { startReceiver, startStage, until } from "../support/apps.js";
import { startRelay } from "../support/relay.js";

const relay = await startRelay();
const { fleet, ada, spawnShop, output, connections } = await startStage();
const receiver = await startReceiver();
relay.target = await fleet.worker.port;

async function blocked() {
  const shop = await spawnShop({ RECEIVER: receiver.url });
  assert.equal(await output(await ada.tasks.submit("shop", "blocking")), "paid");
  assert.deepEqual(receiver.of("blocking"), ["first", "second", "pay", "last"]);
  assert.doesNotMatch(shop.log.join("\n"), /lost/);
}

async function halfOpen() {
  const { url } = await fleet.startApi(undefined, "--connect-url", `ws://127.0.0.1:${relay.port}/v1/connect`);
  const shop = await spawnShop({ RECEIVER: receiver.url, APP: "remote", LEASEHOLD_URL: url });
  const [old] = await until(async () => {
    const open = await connections("remote");
    return open.length > 0 && open;
  });
  relay.silence();
  // The worker would hold the old one for a minute, unless the new one replaced it.
  await until(async () => {
    const open = await connections("remote");
    return open.length > 0 && open.every(({ id }) => id !== old?.id);
  });
  assert.match(shop.log.join("\n"), /nothing came for 20 seconds/);
  assert.equal(await output(await ada.tasks.submit("remote", "later")), "paid");
}

test("the watchdog", { concurrency: true }, async (t) => {
  await Promise.all([
    t.test("keeps a connection while the event loop is blocked", blocked),
    t.test("replaces a connection that has gone silent", halfOpen),
  ]);
});
