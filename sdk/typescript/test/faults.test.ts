/** Apps and workers that are killed or stopped, and links that are cut. The receiver counts what ran. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { startReceiver, startStage, until } from "./support/apps.js";
import { kill } from "./support/fleet.js";
import { startRelay } from "./support/relay.js";

const relay = await startRelay();
const stage = await startStage({ apiFlags: ["--connect-url", `ws://127.0.0.1:${relay.port}/v1/connect`] });
const { fleet, ada, decide, review, output, events } = stage;
const receiver = await startReceiver();
const ONCE_EACH = ["first", "second", "pay", "last"];

let worker = fleet.worker;
relay.target = await worker.port;
const spawnShop = (env = {}) => stage.spawnShop({ RECEIVER: receiver.url, ...env });
let shop = await spawnShop();

async function restartShop() {
  await kill(shop);
  shop = await spawnShop();
}

/** Submits a task, and resolves once the app is waiting at this point. */
async function reach(order: string, point: string) {
  const held = receiver.hold(`${order}/${point}`);
  return { task: await ada.tasks.submit("shop", order), release: await held };
}

test("an app that is killed in a step, in an approval and after a write repeats only what was not recorded", async () => {
  const { task } = await reach("big", "second");
  await restartShop();
  await review(task, "approval");
  await restartShop();
  const held = receiver.hold("big/last");
  await decide(task, { decision: "approve" });
  await held;
  await restartShop();
  assert.equal(await output(task), "paid");
  assert.deepEqual(receiver.of("big"), ["first", "second", "second", "pay", "last", "last"]);
});

test("a write whose app is killed is not sent again", async () => {
  const { task } = await reach("lost", "pay");
  await restartShop();
  await ada.reviews.decide(await review(task, "unknown_outcome"), { decision: "confirm_succeeded", result: "seen" });
  assert.equal(await output(task), "seen");
  assert.deepEqual(receiver.of("lost"), ONCE_EACH);
});

for (const point of ["second", "pay", "last"]) {
  test(`a worker that is killed at \`${point}\` makes nothing run again`, async () => {
    const { task, release } = await reach(point, point);
    await kill(worker);
    await fleet.expireLeases();
    worker = fleet.startWorker();
    relay.target = await worker.port;
    release();
    assert.equal((await ada.tasks.wait(task, { throughReviews: true })).output, "paid");
    assert.deepEqual(receiver.of(point), ONCE_EACH);
    assert((await events(task)).includes("lease.lost"));
  });
}

test("a write's reply is offered once a cut link is back, and closes its review", async () => {
  const { task, release } = await reach("cut", "pay");
  relay.target = 0;
  relay.cut();
  await review(task, "unknown_outcome");
  release();
  relay.target = await worker.port;
  assert.equal((await ada.tasks.wait(task, { throughReviews: true })).output, "paid");
  assert.deepEqual(receiver.of("cut"), ONCE_EACH);
});

test("an app moves to another worker when its own is stopped", async () => {
  const { task, release } = await reach("moved", "pay");
  const leaving = worker;
  worker = fleet.startWorker();
  relay.target = await worker.port;
  const [opened, exited] = [shop.log.length, once(leaving, "exit")];
  leaving.kill("SIGTERM");
  await until(() => shop.log.slice(opened).some((line) => line.includes("connected to")) || undefined);
  release();
  await exited;
  assert.equal(await output(task), "paid");
  assert.deepEqual(receiver.of("moved"), ONCE_EACH);
});

for (const isCut of [false, true]) {
  test(`on SIGTERM an app finishes its write and then ends${isCut ? ", though its link is cut meanwhile" : ""}`, async () => {
    const order = `drained-${String(isCut)}`;
    const { task, release } = await reach(order, "pay");
    const exited = once(shop, "exit");
    shop.kill("SIGTERM");
    await until(() => shop.log.some((line) => line.includes("draining")));
    if (isCut) relay.cut();
    release();
    assert.deepEqual(await exited, [0, null]);
    assert.doesNotMatch(shop.log.join("\n"), /stopped before its work was done/);
    shop = await spawnShop();
    assert.equal((await ada.tasks.wait(task, { throughReviews: isCut })).output, "paid");
    assert.deepEqual(receiver.of(order), ONCE_EACH);
  });
}

test("a drain is bounded", async () => {
  await kill(shop);
  shop = await spawnShop({ DRAIN_MS: "50" });
  const { task } = await reach("stuck", "pay");
  shop.kill("SIGINT");
  await once(shop, "close");
  assert.match(shop.log.join("\n"), /stopped before its work was done/);
  await review(task, "unknown_outcome");
});
