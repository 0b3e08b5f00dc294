/** Many tasks at once, an API at its limits, and a destination that is down. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, definitions, Leasehold, type Task } from "leasehold";
import { serve } from "leasehold/node";
import { startFleet } from "./support/fleet.js";
import { all } from "./support/reading.js";

const fleet = await startFleet();
const apiKey = await fleet.createKey("acme", "ada", ["admin", "operator"]);
const client = new Leasehold({ url: fleet.url, apiKey });
await client.apply({ agents: { plain: { planner: { workflow: [{ finish: 1 }] } } } });

const ids = (tasks: Task[]) => tasks.map(({ id }) => id).sort();

function submitForLater(length: number, labels: Record<string, string>, input?: unknown) {
  const run_at = new Date(Date.now() + 86_400_000);
  return client.tasks.submitBatch(Array.from({ length }, () => ({ agent: "plain", run_at, labels, input })));
}

test("an action reaches every task that was counted, and no other", async () => {
  const label = ["bulk", "colour=red"];
  const counted = await submitForLater(501, { bulk: "1", colour: "red" });
  await submitForLater(1, { bulk: "1", colour: "blue" });
  const { before, ...dry } = await client.tasks.actOn("cancel", { label }, { dryRun: true });
  assert.deepEqual([dry.matched, dry.changed], [501, 0]);

  await submitForLater(1, { bulk: "1", colour: "red" });
  const done = await client.tasks.actOn("cancel", { label, before });
  assert.deepEqual(done, { matched: 501, changed: 501, skipped: 0, first_refusal: null, before });
  assert.deepEqual(ids(await all(client.tasks.list({ label: "bulk", status: "cancelled" }))), ids(counted));
  assert.deepEqual(ids(await all(client.tasks.list({ label, before }))), ids(counted));
});

test("an action that would reach more than was meant throws", async () => {
  await assert.rejects(client.tasks.actOn("cancel", { agent: undefined }), /pass a filter/);
  for (const label of [[], ["a", ""]]) await assert.rejects(client.tasks.actOn("cancel", { label }), /is empty/);
  const misspelt = { dry_run: true } as never;
  await assert.rejects(client.tasks.actOn("cancel", { agent: "plain" }, misspelt), /no option `dry_run`/);
});

test("a list goes on after a page that its bytes cut short", async ({ mock }) => {
  for (let count = 0; count < 30; count++) await submitForLater(1, { large: "1" }, "x".repeat(200_000));
  const counting = mock.fn(fetch);
  const listed = await all(new Leasehold({ url: fleet.url, apiKey, fetch: counting }).tasks.list({ label: "large" }));
  assert.deepEqual([new Set(ids(listed)).size, counting.mock.callCount()], [30, 2]);
});

test("stats say whether they are approximate", async () => {
  const eve = await fleet.client("small", "eve", ["member"]);
  await eve.tasks.wait(await eve.tasks.submit("plain"));
  const [stats] = await client.stats({ tenant: "small" });
  assert.deepEqual([stats?.agent, stats?.succeeded, stats?.approximate], ["plain", 1, false]);
});

test("a fork that the API turned away is sent again", async () => {
  const ended = await client.tasks.wait(await client.tasks.submit("plain"));
  const [waiting = ""] = await submitForLater(1, {});
  const { url } = await fleet.startApi(undefined, "--max-connections=2");
  // This takes the one connection that the key may have.
  const stream = new Leasehold({ url, apiKey }).tasks.stream(waiting);
  await stream.next();
  const statuses: number[] = [];
  const makingRoom: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    statuses.push(response.status);
    await stream.return();
    return response;
  };
  const { origin } = await new Leasehold({ url, apiKey, fetch: makingRoom }).tasks.fork(ended);
  assert.deepEqual([statuses[0], origin], [429, { type: "fork", task_id: ended.id, step: 1 }]);
});

test("a fork is sent again after each refusal that comes before any work, but not over a quota", async ({ mock }) => {
  for (const [status, code, tries] of [
    [408, "request_timeout", 2],
    [408, "http_408", 2], // For headers that came too slowly, the reply has no body.
    [429, "rate_limited", 2],
    [429, "busy", 2],
    [429, "quota_exceeded", 1],
  ] as const) {
    const body = code === "http_408" ? null : JSON.stringify({ code });
    const refuse = mock.fn(() => Promise.resolve(new Response(body, { status })));
    const refused = new Leasehold({ url: fleet.url, apiKey, maxRetries: 1, fetch: refuse });
    await assert.rejects(refused.tasks.fork("t1"), { code });
    assert.equal(refuse.mock.callCount(), tries, code);
  }
});

test("Leasehold takes an agent's fallback models", async () => {
  const careful = agent({ name: "careful", planner: { model: "main", fallback: ["spare"] } });
  const model = { api: "openai-chat", base_url: fleet.url, name: "any" };
  const written = definitions({ agents: [careful] }, { url: fleet.url });
  await assert.rejects(client.apply({ ...written, models: { main: model } }, { dryRun: true }), /fallback.*spare/);
  assert.equal((await client.apply({ ...written, models: { main: model, spare: model } }, { dryRun: true })).length, 3);
});

test("tasks wait for a planner that is down, and go on when it is back", async (t) => {
  let isDown = true;
  const shaky = agent({
    name: "shaky",
    retry: { max_elapsed: "10m", initial: "10ms" },
    planner() {
      if (isDown) throw new Error("down");
      return { type: "finish", output: "done" };
    },
  });
  const server = await serve({ agents: [shaky] }, { port: 0, secret: fleet.secret, onError: () => undefined });
  t.after(() => server.close());
  await client.apply(definitions({ agents: [shaky] }, server));
  const tasks = await client.tasks.submitBatch(Array.from({ length: 6 }, () => ({ agent: "shaky" })));
  for await (const { data } of client.tasks.stream(tasks[0] ?? "")) {
    if ((data.reason as Task["reason"] | undefined)?.code === "unavailable") break;
  }
  const [planner] = await client.destinations();
  assert.deepEqual(
    [planner?.name, planner?.status, planner?.cause],
    [`${server.url}/planners/shaky`, "down", "HTTP 500"],
  );
  isDown = false;
  for (const task of tasks) assert.equal((await client.tasks.wait(task)).output, "done");
});
