/** Verifying webhooks. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type DecisionKind, type Review, type ReviewDecision, SignatureError, verifyWebhook } from "leasehold";
import { startFleet } from "./support/fleet.js";
import { all } from "./support/reading.js";
import { OLD_SECRET, SECRET, signed } from "./support/signing.js";

const fleet = await startFleet();
const client = await fleet.client("acme", "ada", ["member", "reviewer", "operator"]);

const event = { specversion: "1.0", id: "e1", type: "task.failed", data: { output: "é 🌍" } };
const body = JSON.stringify(event);

test("an event verifies from text or bytes, with either kind of headers", () => {
  const shouted = Object.fromEntries(Object.entries(signed(body)).map(([name, value]) => [name.toUpperCase(), value]));
  assert.deepEqual(verifyWebhook(body, new Headers(signed(body)), SECRET), event);
  assert.deepEqual(verifyWebhook(new TextEncoder().encode(body), shouted, SECRET), event);
});

test("one good signature among several is enough", () => {
  const headers = signed(body);
  headers["webhook-signature"] = `v1a,AAAA v1,AAAA ${headers["webhook-signature"] ?? ""}`;
  assert.deepEqual(verifyWebhook(body, headers, [OLD_SECRET, SECRET]), event);
});

test("an event that is unsigned, altered, old or from the future is refused", () => {
  for (const headers of [
    {},
    signed(`${body} `),
    signed(body, { secret: OLD_SECRET }),
    signed(body, { ageSeconds: 400 }),
    signed(body, { ageSeconds: -400 }),
    { ...signed(body), "webhook-id": "m2" },
    { ...signed(body), "webhook-timestamp": "soon" },
  ]) {
    assert.throws(() => verifyWebhook(body, headers, SECRET), SignatureError, JSON.stringify(headers));
  }
});

test("what a real reaper posts verifies, and holds the task", async (context) => {
  const receiver = createServer().listen(0, "127.0.0.1");
  context.after(() => receiver.close());
  await once(receiver, "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await client.apply({
    agents: { greet: { planner: { workflow: [{ finish: "héllo" }] } } },
    webhooks: { done: { url, events: ["task.succeeded"], signing_secret: { env: "LEASEHOLD_SIGNING_SECRET" } } },
  });

  const posted = once(receiver, "request") as Promise<[IncomingMessage, ServerResponse]>;
  const task = await client.tasks.wait(await client.tasks.submit("greet"));
  const [request, response] = await posted;
  const bytes = await buffer(request);
  response.end();
  const heard = verifyWebhook(bytes, request.headers, fleet.secret);
  assert(heard.type === "task.succeeded");
  assert.deepEqual([heard.subject, heard.tenant], [`tasks/${task.id}`, "acme"]);
  assert.deepEqual([heard.data.id, heard.data.output], [task.id, "héllo"]);
  assert.throws(() => verifyWebhook(bytes, request.headers, SECRET), SignatureError);
});

test("the dead letter of an event about no task is read and decided", async (context) => {
  const receiver = createServer((_, response) => response.writeHead(500).end()).listen(0, "127.0.0.1");
  context.after(() => receiver.close());
  await once(receiver, "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await client.apply({
    agents: { idle: { planner: { workflow: [{ finish: "done" }] } } },
    schedules: { orphan: { cron: "0 0 1 1 *", tenant: "acme", user: "gone", agent: "idle" } },
    webhooks: { down: { url, events: ["schedule.failed"], retry: { max_attempts: 1 } } },
  });
  await fleet.makeSchedulesDue();

  let review: Review | undefined;
  while (!(review = (await all(client.reviews.list({ agent: "idle" })))[0])) await sleep(50);
  assert.equal(review.task_id, null satisfies Review["task_id"]);
  const drop: ReviewDecision = { decision: "fail" };
  assert.equal((await client.reviews.decide(review, drop)).decision, "fail" satisfies DecisionKind);
});
