/** The client, against the real binary. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { ApiError, ConnectionError, Leasehold } from "leasehold";
import { kill, startFleet } from "./support/fleet.js";
import { all, openReview } from "./support/reading.js";

const fleet = await startFleet();
const apiKey = await fleet.createKey("acme", "ada", ["admin", "operator"]);
const client = new Leasehold({ url: fleet.url, apiKey });
const workflow = (...steps: object[]) => ({ planner: { workflow: steps } });
await client.apply({
  agents: {
    echo: workflow({ finish: "${{ input }}" }),
    listen: workflow({ wait_signal: "go" }),
    listen_twice: workflow({ id: "a", wait_signal: "go" }, { id: "b", wait_signal: "go" }, { finish: "${{ steps }}" }),
    ask: workflow({ ask_user: "Which colour?", schema: { type: "string" } }),
  },
});

/** A client whose first requests reach the API, but whose replies are replaced. */
function losing(replies: number, instead: () => Response, maxRetries?: number) {
  const counts = { sent: 0 };
  const lossy: typeof fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (++counts.sent > replies) return response;
    await response.text();
    return instead();
  };
  return { lossy: new Leasehold({ url: fleet.url, apiKey, maxRetries, fetch: lossy }), counts };
}

function brokenConnection(): never {
  throw new TypeError("fetch failed");
}

const labelled = (label: string) => all(client.tasks.list({ label }));

test("a submitted task is waited for", async () => {
  const task = await client.tasks.submit("echo", { text: "héllo 🌍" }, { priority: 3, run_at: new Date(0) });
  const { status, output, priority } = await client.tasks.wait(task.id);
  assert.deepEqual({ status, output, priority }, { status: "succeeded", output: { text: "héllo 🌍" }, priority: 3 });
});

for (const [fault, instead] of Object.entries({
  broken: brokenConnection,
  proxy: () => new Response("<h1>Bad gateway</h1>", { status: 502 }),
})) {
  test(`a submission whose reply is lost (${fault}) makes one task`, async () => {
    const { lossy, counts } = losing(2, instead);
    const task = await lossy.tasks.submit("echo", {}, { labels: { [fault]: "1" } });
    assert.equal(counts.sent, 3);
    assert.deepEqual(
      (await labelled(fault)).map(({ id }) => id),
      [task.id],
    );
  });
}

test("when retries run out, the error has the key under which to go on", async () => {
  const { lossy, counts } = losing(Infinity, brokenConnection, 1);
  const labels = { exhausted: "1" };
  const error = await lossy.tasks.submit("echo", {}, { labels }).catch((thrown: unknown) => thrown);
  assert(error instanceof ConnectionError);
  assert.equal(counts.sent, 2);
  await client.tasks.submit("echo", {}, { labels, idempotencyKey: error.idempotencyKey });
  assert.equal((await labelled("exhausted")).length, 1);
});

test("a try that hangs is given up and made again", async () => {
  let tries = 0;
  const hang: typeof fetch = (_, init) =>
    new Promise((_resolve, reject) => {
      tries++;
      init?.signal?.addEventListener("abort", () => {
        reject(init.signal?.reason as Error);
      });
    });
  const hanging = new Leasehold({ url: fleet.url, apiKey, timeoutMs: 1, maxRetries: 1, fetch: hang });
  await assert.rejects(hanging.me(), { name: "ConnectionError", message: /no reply within 1 ms/ });
  assert.equal(tries, 2);
});

test("a retried batch is stored once, and listed across pages", async () => {
  const tasks = [1, 2, 3, 4, 5].map((n) => ({ agent: "echo", input: { n }, labels: { batch: "1" } }));
  const stored = await losing(1, brokenConnection).lossy.tasks.submitBatch(tasks);
  const listed = await all(client.tasks.list({ label: "batch=1", since: new Date(0), limit: 2 }));
  assert.equal(listed.length, 5);
  assert.deepEqual(new Set(listed.map(({ id }) => id)), new Set(stored.map(({ id }) => id)));
});

test("a refusal keeps its code and is not retried", async () => {
  const { lossy, counts } = losing(0, brokenConnection);
  await assert.rejects(lossy.tasks.submit("ecko"), { status: 422, code: "unknown_agent", message: /`echo`/ });
  assert.equal(counts.sent, 1);
  const error = await client.apply({ agents: { bad: { planer: {} } } }).catch((thrown: unknown) => thrown);
  assert(error instanceof ApiError);
  assert.match(error.problems[0]?.message ?? "", /planer/);
});

test("a dry run shows the difference and applies nothing", async () => {
  const [difference] = await client.apply({ agents: { dry: workflow({ finish: 1 }) } }, { dryRun: true });
  assert.deepEqual([difference?.name, difference?.effect], ["dry", "created"]);
  await assert.rejects(client.tasks.submit("dry"), { code: "unknown_agent" });
});

test("applying shows the server's warnings", async ({ mock }) => {
  const warn = mock.method(console, "warn", () => undefined);
  const misspelt = { risk: "R4", parameters: { type: "object", properties: { cents: {} } }, allow: "args.cnets < 5" };
  const [difference] = await client.apply({ tools: { misspelt } }, { dryRun: true });
  const [warning = ""] = difference?.warnings ?? [];
  assert.match(warning, /tools\.misspelt\.allow/);
  assert.deepEqual(
    warn.mock.calls.map((call) => call.arguments),
    [[`leasehold: ${warning}`]],
  );
});

test("a retried signal is delivered once", async () => {
  const task = await client.tasks.submit("listen_twice");
  const { lossy, counts } = losing(1, brokenConnection);
  await lossy.tasks.signal(task, "go", "first");
  await client.tasks.signal(task, "go", "second");
  assert.equal(counts.sent, 2);
  assert.deepEqual((await client.tasks.wait(task)).output, { a: "first", b: "second" });
});

test("a task names the signals that no step has taken", async () => {
  const task = await client.tasks.submit("listen");
  for (const name of ["og", "goo"]) await client.tasks.signal(task, name);
  assert.deepEqual((await client.tasks.get(task)).pending_signals, ["og", "goo"]);
});

test("a stream that breaks inside a message gives each event once, in order", async () => {
  const task = await client.tasks.wait(await client.tasks.submit("echo"));
  const resumedAfter: (string | null)[] = [];
  const breaking: typeof fetch = async (url, init) => {
    resumedAfter.push(new Headers(init?.headers).get("last-event-id"));
    const response = await fetch(url, init);
    if (response.status !== 200) return response;
    const text = await response.text();
    const chunks = [text.slice(0, text.indexOf("\n\n") + 60)];
    const body = new ReadableStream({
      pull(stream) {
        if (chunks.length > 0) stream.enqueue(new TextEncoder().encode(chunks.pop()));
        else stream.error(new Error("reset"));
      },
    });
    return new Response(body, response);
  };
  const events = await all(new Leasehold({ url: fleet.url, apiKey, fetch: breaking }).tasks.stream(task));
  assert.deepEqual(events, (await client.request<{ items: unknown }>("GET", `/v1/tasks/${task.id}/events`)).items);
  assert.equal(events.at(-1)?.type, "task.succeeded");
  assert.deepEqual(resumedAfter, ["0", ...events.map(({ seq }) => String(seq))]);
  assert.deepEqual(await all(client.tasks.stream(task, { after: 2 })), events.slice(2));
});

test("a stream goes on at another API when its own is killed", async () => {
  const doomed = await fleet.startApi();
  let origin = doomed.url;
  const balanced: typeof fetch = (url, init) => fetch((url as string).replace(fleet.url, origin), init);
  const task = await client.tasks.submit("listen");
  const events = [];
  for await (const event of new Leasehold({ url: fleet.url, apiKey, fetch: balanced }).tasks.stream(task)) {
    events.push(event);
    if (event.type !== "task.parked") continue;
    origin = fleet.url;
    await kill(doomed.child);
    await client.tasks.signal(task, "go");
  }
  assert.equal(doomed.child.signalCode, "SIGKILL");
  assert.deepEqual(events, await all(client.tasks.stream(task)));
});

test("an abort ends a wait and a stream with its reason, and leaves the task", async () => {
  const task = await client.tasks.submit("listen");
  const [abort, reason] = [new AbortController(), new Error("enough")];
  const { signal } = abort;
  const waiting = assert.rejects(client.tasks.wait(task, { signal }), reason);
  await assert.rejects(async () => {
    for await (const { type } of client.tasks.stream(task, { signal })) {
      if (type === "task.parked") setImmediate(abort.abort.bind(abort, reason));
    }
  }, reason);
  await waiting;
  assert.equal((await client.tasks.get(task)).status, "waiting");
});

test("a wait stops at a review, or goes through it without polling", async () => {
  const task = await client.tasks.submit("ask");
  const review = await openReview(client, task);
  const paths: string[] = [];
  const answering: typeof fetch = async (url, init) => {
    const response = await fetch(url, init);
    paths.push(new URL(response.url).pathname.replace(`/v1/tasks/${task.id}`, "."));
    if (paths.length === 2) await client.reviews.decide(review, { decision: "answer", answer: "blue" });
    return response;
  };
  const patient = new Leasehold({ url: fleet.url, apiKey, fetch: answering });
  assert.equal((await patient.tasks.wait(task, { throughReviews: true })).output, "blue");
  assert.deepEqual(paths, [".", "./events", "./events", "."]);
});

test("a decision is tied to the review as shown, and is sent once", async () => {
  const review = await openReview(client, await client.tasks.submit("ask"));
  const decision = { decision: "answer", answer: "red" } as const;
  await assert.rejects(client.reviews.decide({ ...review, version: 7 }, decision), { code: "stale_version" });
  const { lossy, counts } = losing(1, brokenConnection);
  await assert.rejects(lossy.reviews.decide(review, decision), ConnectionError);
  assert.equal(counts.sent, 1);
  assert.equal((await client.reviews.get(review.id)).decided_by, "ada");
});

test("a task is paused, resumed, cancelled, forked and compensated", async () => {
  const task = await client.tasks.submit("listen");
  for await (const { type } of client.tasks.stream(task)) if (type === "task.parked") break;
  assert.equal((await client.tasks.pause(task)).status, "paused");
  assert.notEqual((await client.tasks.resume(task)).status, "paused");
  await client.tasks.cancel(task);
  assert.equal((await client.tasks.wait(task)).status, "cancelled");
  assert.deepEqual((await client.tasks.fork(task, { step: 1 })).origin, { type: "fork", task_id: task.id, step: 1 });
  assert.deepEqual((await client.tasks.compensate(task)).origin, { type: "compensation", task_id: task.id });
});

test("a service acts for a user, and nobody else can", async () => {
  const service = await fleet.client("platform", "backend", ["service"]);
  const bob = await service.setUser({ tenant: "acme", user: "bob@example.com", roles: ["member"] });
  const task = await service.actingFor(bob).tasks.submit("echo");
  const [submitted] = await all(service.actingFor(bob).tasks.stream(task));
  assert.deepEqual([task.tenant, task.owner], ["acme", "bob@example.com"]);
  assert.deepEqual(submitted?.data.by, { user: "bob@example.com", via: "platform/backend" });
  assert.equal((await service.me()).user, "backend");
  await assert.rejects(client.actingFor(bob).me(), { status: 403 });
});

test("an id cannot change the route, and a logged client shows no key", async () => {
  await assert.rejects(client.tasks.get(""), TypeError);
  await assert.rejects(client.tasks.get(".."), TypeError);
  await assert.rejects(client.tasks.get("../me"), ApiError);
  assert(!inspect(client, { depth: null, showHidden: true }).includes(apiKey));
});
