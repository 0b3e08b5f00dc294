/** What a person can do to a task, and the queue's filters. Every request here goes to an API under a path. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { Leasehold, type ReviewFilter, type Role, type Task } from "leasehold";
import { startFleet } from "./support/fleet.js";
import { all } from "./support/reading.js";

const fleet = await startFleet({ apiFlags: ["--public-url", "http://127.0.0.1/jobs"] });
const user = async (name: string, ...roles: Role[]) =>
  new Leasehold({ url: `${fleet.url}/jobs/`, apiKey: await fleet.createKey("acme", name, roles), maxRetries: 0 });
const [ops, ada] = [await user("ops", "admin", "operator"), await user("ada", "member")];

const received: unknown[] = [];
const shop = createServer(({ url }, response) => {
  received.push(url);
  response.writeHead(url === "/plan" ? 404 : 200, { "content-type": "application/json" }).end("{}");
}).listen(0, "127.0.0.1");
await once(shop, "listening");
after(() => shop.close());
const http = (route: string) => ({ url: `http://127.0.0.1:${(shop.address() as AddressInfo).port}${route}` });

await ops.apply({
  tools: {
    seat: { risk: "R2", http: http("/seat"), approval: { auto: true }, compensate: { tool: "unseat" } },
    unseat: { risk: "R2", http: http("/unseat") },
  },
  agents: {
    seating: { planner: { workflow: [{ call: "seat" }] }, tools: ["seat"] },
    cut_off: { planner: { http: http("/plan") } },
  },
});

async function openReview(task: Task) {
  await ada.tasks.wait(task);
  const [review] = await all(ops.reviews.list({ task_id: task.id, status: "open" }));
  assert(review);
  return review;
}

test("a write that a cancelled compensation left is undone again", async () => {
  const task = await ada.tasks.wait(await ada.tasks.submit("seating"));
  const first = await ada.tasks.compensate(task);
  const { id, decisions } = await openReview(first);
  assert.deepEqual((await ops.tasks.actions(first)).reviews, [{ id, decisions, refused: null, can_upgrade: false }]);
  await ada.tasks.wait(await ada.tasks.cancel(first));
  assert((await ada.tasks.actions(task)).actions.includes("compensate_again"));
  assert.equal((await ada.tasks.compensate(task)).id, first.id);

  const second = await ada.tasks.compensate(task, { again: true });
  await ops.reviews.decide(await openReview(second), { decision: "approve" });
  assert.equal((await all(ada.tasks.stream(second))).at(-1)?.type, "task.succeeded");
  assert.equal((await ada.tasks.actions(task)).writes[0]?.status, "undone");
  assert.deepEqual(received, ["/seat", "/unseat"]);

  const query = { tool: "unseat", action: "call.dispatched" };
  const { items } = await ops.request<{ items: { task_id: string }[] }>("GET", "/v1/audit", { query });
  assert.deepEqual(
    items.map((entry) => entry.task_id),
    [second.id],
  );
});

test("reviews are found by destination, by whom they wait for and by who decided", async () => {
  const task = await ada.tasks.submit("cut_off");
  const review = await openReview(task);
  const count = async (filter: ReviewFilter, by = ops) =>
    (await all(by.reviews.list({ task_id: task.id, ...filter }))).length;
  assert.equal(review.destination, "agent cut_off");
  assert.deepEqual([await count({ destination: review.destination }), await count({ destination: "x" })], [1, 0]);
  assert.deepEqual([await count({ for: "me" }), await count({ for: "me" }, ada)], [1, 0]);
  await ops.reviews.decide(review, { decision: "fail" });
  assert.deepEqual([await count({ decided_by: "ops" }), await count({ decided_by: "ada" })], [1, 0]);
});

test("a key has its name", async () => {
  const { id } = await ops.createKey({ tenant: "acme", user: "ada" }, { name: "laptop" });
  const { items } = await ops.request<{ items: { id: string; name: string | null }[] }>(
    "GET",
    "/v1/tenants/acme/users/ada/keys",
  );
  assert.equal(items.find((key) => key.id === id)?.name, "laptop");
});

test("an early refusal of a large upload arrives as that refusal", async () => {
  // More than the sockets hold, and little enough to be sent while the API still reads on.
  await assert.rejects(ada.files.upload(new Uint8Array(12 << 20), { task: randomUUID() }), { status: 404 });
});
