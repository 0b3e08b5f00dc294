/** Planners and tools, defined by the SDK and called by a real worker. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import type { Agent, CallObservation, Decision, Step, Tool, ToolContext } from "leasehold";
import { agent, definitions, PartialResult, RetryLater, tool, ToolError, WholeLogNeeded } from "leasehold";
import { createListener, serve } from "leasehold/node";
import { z } from "zod";
import { startFleet } from "./support/fleet.js";
import { startBoard } from "./support/mcp.js";
import { all, openReview } from "./support/reading.js";

const fleet = await startFleet();
const [ada, rex] = await Promise.all([
  fleet.client("acme", "ada", ["admin", "operator"], ["orders:read"]),
  fleet.client("acme", "rex", ["reviewer"], ["refunds:approve"]),
]);
const errors: unknown[] = [];
const quickly = { initial: "1ms", max: "10ms" };
const unasked = { risk: "R2", approval: { auto: "true" }, retry: quickly } as const;

/** Serves and applies the agent, and submits a task of it. */
async function start<Input, Output>(served: Agent<Input, Output>, input?: Input, secret = fleet.secret) {
  const app = { agents: [served] };
  const server = await serve(app, { port: 0, secret, onError: (error) => errors.push(error) });
  after(() => server.close());
  await ada.apply(definitions(app, { url: `${server.url}/mounted/here/` }));
  return ada.tasks.submit(served, input);
}

/** Submits a task that makes one call, and whose output is what it observed. */
function startCall(used: Tool, args: unknown = {}) {
  const caller = agent({
    name: `calls_${used.name}`,
    tools: [used],
    output: z.unknown() as z.ZodType<CallObservation | undefined, CallObservation | undefined>,
    planner: ({ step, observations }) =>
      step === 1
        ? { type: "call_tools", calls: [used.call(args, { ref: "mine" })] }
        : { type: "finish", output: used.observed(observations)[0] },
  });
  return start(caller);
}

async function observed(task: Awaited<ReturnType<typeof startCall>>) {
  const { output, reason } = await ada.tasks.wait(task);
  assert(output, reason?.message);
  return output;
}

test("a read gets parsed arguments, and an identity that arguments cannot change", async () => {
  const read = tool({
    name: "read",
    risk: "R1",
    permission: "orders:read",
    parameters: z.object({ tenant: z.string(), to: z.email(), limit: z.int().default(10), rest: z.json() }),
    run: (args, context) => ({ args, context }),
  });
  const rest = { list: [1.5, -2, null, true, { deep: [] }], text: 'é 🌍 "${{ user }}" \u0000' };
  const task = await startCall(read, { tenant: "other", to: "a@example.com", rest });
  const { result, call_id, ref } = await observed(task);
  const { args, context } = result as { args: unknown; context: { traceparent: string } };
  const { traceparent, ...identity } = context;
  assert.deepEqual(args, { tenant: "other", to: "a@example.com", limit: 10, rest });
  assert.deepEqual(identity, {
    tenant: "acme",
    user: "ada",
    taskId: task.id,
    callId: call_id,
    idempotencyKey: call_id,
  });
  assert.match(traceparent, /^00-/);
  assert.equal(ref, "mine");
});

test("the gate checks a schema's shape, and the handler its refinements", async () => {
  const run = () => assert.fail("it ran");
  const parameters = z.object({ n: z.int().refine((n) => n % 2 === 0, "must be even") });
  const even = tool({ name: "even", risk: "R0", parameters, run });
  assert.equal((await observed(await startCall(even, { n: "two" }))).status, "invalid");
  const { status, error } = await observed(await startCall(even, { n: 3 }));
  assert.deepEqual([status, error?.message], ["failed", "HTTP 422 the arguments do not fit: at /n: must be even"]);
});

test("an R3 write runs once, after a second person approves, under the key on the record", async () => {
  const made: ToolContext[] = [];
  const refund = tool({
    name: "refund",
    risk: "R3",
    parameters: z.object({ cents: z.int() }),
    approval: { permission: "refunds:approve", impact: "Pays back ${{ args.cents }} cents." },
    run: (_, context) => ({ number: made.push(context) }),
  });
  const task = await startCall(refund, { cents: 1200 });
  const review = await openReview(rex, task);
  assert.equal(review.call?.impact, "Pays back 1200 cents.");
  await assert.rejects(ada.reviews.decide(review, { decision: "approve" }), { status: 403 });
  assert.equal(made.length, 0);

  await rex.reviews.decide(review, { decision: "approve" });
  assert.deepEqual((await observed(task)).result, { number: 1 });
  const [call] = await all(ada.tasks.calls(task));
  assert.deepEqual(
    made.map(({ idempotencyKey }) => idempotencyKey),
    [call?.idempotency_key],
  );
});

test("revised arguments reach the tool and the planner", async () => {
  const note = tool({ name: "note", risk: "R2", parameters: z.object({ text: z.string() }), run: ({ text }) => text });
  const task = await startCall(note, { text: "draft" });
  await ada.reviews.decide(await openReview(ada, task), { decision: "revise", arguments: { text: "better" } });
  const revised = await openReview(ada, task);
  assert.deepEqual(revised.call?.revisers, ["ada"]);
  await ada.reviews.decide(revised, { decision: "approve" });
  const seen = await observed(task);
  assert.deepEqual([seen.revised, seen.arguments, seen.result], [true, { text: "better" }, "better"]);
});

test("a ToolError fails the call, a PartialResult is partial, and RetryLater is asked again", async () => {
  const keys: string[] = [];
  const moody = tool({
    ...unasked,
    name: "moody",
    parameters: z.object({ mood: z.enum(["no", "half", "later"]) }),
    run({ mood }, { idempotencyKey }) {
      if (mood === "no") throw new ToolError("the order is closed");
      if (mood === "half") return new PartialResult({ sent: 1 });
      if (keys.push(idempotencyKey) === 1) throw new RetryLater("busy", { seconds: 0 });
      return undefined;
    },
  });
  const no = await observed(await startCall(moody, { mood: "no" }));
  assert.deepEqual([no.status, no.error?.message], ["failed", "HTTP 422 the order is closed"]);
  const half = await observed(await startCall(moody, { mood: "half" }));
  assert.deepEqual([half.status, half.result], ["partial", { sent: 1 }]);
  const later = await observed(await startCall(moody, { mood: "later" }));
  assert.deepEqual([later.status, later.result, keys.length], ["succeeded", null, 2]);
});

test("rules say what a function's return value means, and kept headers come with it", async () => {
  const words = ["retry", "failed", "fine", "uncertain"];
  const says = (word: string) => `response.status == 200 && response.body == '${word}'`;
  const result = {
    failed: says("failed"),
    retry: says("retry"),
    uncertain: says("uncertain"),
    headers: ["Content-Type"],
  };
  const ruled = tool({ ...unasked, name: "ruled", result, run: () => words.shift() });
  const failed = await observed(await startCall(ruled));
  assert.deepEqual([failed.status, failed.unconfirmed, words.length], ["failed", undefined, 2]);
  const task = await startCall(ruled);
  const kept = { "content-type": "application/json" };
  assert.deepEqual((await observed(task)).headers, kept);
  assert.deepEqual((await all(ada.tasks.calls(task)))[0]?.headers, kept);
  assert.equal((await openReview(ada, await startCall(ruled))).kind, "unknown_outcome");
});

test("tools with one scope share business keys", async () => {
  let runs = 0;
  for (const name of ["by_card", "by_bank"]) {
    const pay = tool({
      ...unasked,
      name,
      business_key: "args.order",
      business_key_scope: "refunds",
      run: () => ++runs,
    });
    await observed(await startCall(pay, { order: "A1" }));
  }
  assert.equal(runs, 1);
});

test("an MCP write that answers an error is unconfirmed wherever it is shown", async () => {
  const post = { risk: "R2", mcp: { server: "board", tool: "post" } };
  await ada.apply({ mcp_servers: { board: { url: await startBoard() } }, tools: { post } });
  const replies = [
    { isError: true, content: [{ type: "text", text: "the upstream timed out" }] },
    { structuredContent: { id: 7 }, content: [{ type: "text", text: "Held for moderation." }] },
  ];
  const heard: CallObservation[] = [];
  const planner = ({ step, observations }: Step): Decision => {
    heard.push(...observations.filter((seen) => seen.type === "call"));
    const reply = replies[step - 1];
    if (!reply) return { type: "finish", output: null };
    return { type: "call_tools", calls: [{ tool: "post", arguments: { reply } }] };
  };
  const task = await start(agent({ name: "poster", tools: ["post"], planner }));
  await ada.reviews.decide(await openReview(ada, task), { decision: "approve" });
  const second = await openReview(ada, task);
  await ada.reviews.decide(second, { decision: "approve" });
  assert.equal((await ada.tasks.wait(task)).unconfirmed_writes, 1);

  const calls = await all(ada.tasks.calls(task));
  for (const [failed, explained] of [heard, calls]) {
    assert.deepEqual([failed?.status, failed?.unconfirmed, explained?.text], ["failed", true, "Held for moderation."]);
  }
  assert.deepEqual(
    second.unconfirmed?.map((write) => [write.task_id, write.call_id, write.tool, write.sent?.idempotency_key]),
    [[task.id, calls[0]?.id, "post", calls[0]?.idempotency_key]],
  );
});

test("a write that throws is not sent again, and its error stays in the app", async () => {
  const thrown = new Error("password=hunter2");
  let runs = 0;
  const run = () => {
    runs++;
    throw thrown;
  };
  const review = await openReview(ada, await startCall(tool({ ...unasked, name: "lost", run, lookup: () => null })));
  assert.deepEqual([review.kind, runs], ["unknown_outcome", 1]);
  assert.match(review.sent?.lookup ?? "", /"found":false/);
  assert.doesNotMatch(JSON.stringify(review), /hunter2/);
  assert(errors.includes(thrown));
});

test("a lookup settles a write that threw after it had happened", async () => {
  const made: ToolContext[] = [];
  const asked: ToolContext[] = [];
  const found = tool({
    ...unasked,
    name: "found",
    run(_, context): { receipt: number } {
      made.push({ ...context, traceparent: undefined });
      throw new Error("the reply broke off");
    },
    lookup: (context) => ({ receipt: asked.push({ ...context, traceparent: undefined }) }),
  });
  const { status, result } = await observed(await startCall(found));
  assert.deepEqual([status, result, made.length], ["succeeded", { receipt: 1 }, 1]);
  assert.deepEqual(asked, made);
});

test("a compensation is served and defined along with its tool", async () => {
  const released: string[] = [];
  const parameters = z.object({ id: z.string() });
  const release = tool({ ...unasked, name: "release", parameters, run: ({ id }) => released.push(id) });
  const compensate = { tool: release, with: { id: "${{ result.id }}" } };
  const task = await startCall(tool({ ...unasked, name: "reserve", compensate, run: () => ({ id: "s1" }) }));
  await observed(task);
  assert.equal((await ada.tasks.wait(await ada.tasks.compensate(task))).status, "succeeded");
  assert.deepEqual(released, ["s1"]);
});

test("an R4 tool has no function, and goes to a person", async () => {
  const task = await startCall(tool({ name: "drop", risk: "R4" }));
  await rex.reviews.decide(await openReview(rex, task), { decision: "resolve", result: "dropped" });
  assert.equal((await observed(task)).result, "dropped");
});

test("a planner's state, log and usage are kept through every kind of wait", async () => {
  const child = agent({ name: "child", planner: { workflow: [{ finish: "${{ input.n * 2 }}" }] } });
  const script: Decision[] = [
    { type: "continue", state: { n: 1 }, log_append: ["a"], usage: { input_tokens: 5, cost: "0.25" } },
    { type: "plan", steps: ["one"], summary: "planning" },
    { type: "sleep", until: new Date() },
    { type: "wait_signal", name: "go", log_append: ["b"] },
    { type: "ask_user", question: "Sure?" },
    { type: "spawn", children: [child.child({ n: 21 })] },
    { type: "finish", output: null },
  ];
  const steps: Step[] = [];
  const planner = (step: Step) => {
    steps[step.step - 1] = step;
    return script[step.step - 1] ?? assert.fail("one step too many");
  };
  const task = await start(agent({ name: "scripted", spawns: [child], planner }));
  await ada.tasks.signal(task, "go", 7);
  await ada.reviews.decide(await openReview(ada, task), { decision: "answer", answer: true });

  const { status, usage } = await ada.tasks.wait(task);
  assert.deepEqual([status, usage.input_tokens, usage.cost], ["succeeded", 5, "0.25"]);
  assert.deepEqual([steps[0]?.state, steps[6]?.state, steps[6]?.log], [null, { n: 1 }, ["a", "b"]]);
  const [spawned] = await all(ada.tasks.list({ parent_id: task.id }));
  const heard = steps.flatMap(({ observations }) => observations);
  assert(heard.every(({ at }) => Date.parse(at ?? "") >= Date.parse(task.created_at)));
  assert.deepEqual(
    heard.map(({ at, ...seen }) => seen),
    [
      { type: "signal", name: "go", payload: 7, timed_out: false },
      { type: "answer", answer: true },
      { type: "child", task_id: spawned?.id, status: "succeeded", output: 42, reason: null },
    ],
  );
  assert((await all(ada.tasks.stream(task))).some(({ data }) => data.summary === "planning"));
});

test("an agent's input is checked at submission, and refined before its first step", async () => {
  const picky = agent({
    name: "picky",
    input: z.object({
      word: z
        .string()
        .refine((word) => word !== "bad", "is bad")
        .transform((word) => word.length),
    }),
    planner: ({ task }) => ({ type: "finish", output: task.input.word }),
  });
  assert.equal((await ada.tasks.wait(await start(picky, { word: "good" }))).output, 4);
  await assert.rejects(ada.tasks.submit("picky", { word: 1 }), { code: "invalid_input" });
  const { status, reason } = await ada.tasks.wait(await ada.tasks.submit(picky, { word: "bad" }));
  assert.deepEqual([status, reason?.message], ["failed", "the input does not fit: at /word: is bad"]);
});

test("state that does not fit its schema makes a dead letter", async () => {
  const state = z.object({ n: z.int() });
  const task = await start(agent({ name: "stale", state, planner: () => ({ type: "continue", state: { n: 0.5 } }) }));
  const { kind, reason } = await openReview(ada, task);
  assert.equal(kind, "dead_letter");
  assert.match(reason.message, /the state does not fit: at \/n/);
});

test("an app with another secret runs nothing, and the dead letter says why", async () => {
  const task = await start(agent({ name: "stranger", planner: () => assert.fail("it ran") }), {}, "whsec_b3RoZXI=");
  assert.match((await openReview(ada, task)).reason.message, /401.*same signing secret/);
});

test("an approved write that meets another secret opens a dead letter that can be retried", async () => {
  const guarded = tool({ name: "guarded", risk: "R2", run: () => assert.fail("it ran") });
  const payer = agent({ name: "locked_out", tools: [guarded], planner: { workflow: [{ call: "guarded" }] } });
  const task = await start(payer, {}, "whsec_b3RoZXI=");
  await ada.reviews.decide(await openReview(ada, task), { decision: "approve" });
  const { kind, reason, decisions } = await openReview(ada, task);
  assert.deepEqual([kind, decisions.includes("retry")], ["dead_letter", true]);
  assert.match(reason.message, /401.*same signing secret/);
});

test("a write does not run under a definition that calls it a read", async () => {
  let runs = 0;
  const pay = { name: "pay", run: () => runs++ };
  const server = await serve({ tools: [tool({ ...pay, risk: "R2" })] }, { port: 0, secret: fleet.secret });
  after(() => server.close());
  const payer = agent({
    name: "payer",
    tools: [tool({ ...pay, risk: "R0" })],
    planner: { workflow: [{ call: "pay" }] },
  });
  await ada.apply(definitions({ agents: [payer] }, server));
  const { reason } = await ada.tasks.wait(await ada.tasks.submit(payer));
  assert.match(reason?.message ?? "", /is a write here/);
  assert.equal(runs, 0);
});

test("a header added on the way does not make a write of a read", async () => {
  let runs = 0;
  const pay = { name: "pay_again", run: () => runs++ };
  const listener = createListener({ tools: [tool({ ...pay, risk: "R2" })] }, { secret: fleet.secret });
  const server = createServer((request, response) => {
    request.headers["idempotency-key"] = "KEY";
    listener(request, response);
  }).listen(0, "127.0.0.1");
  after(() => server.close());
  await once(server, "listening");
  const tools = [tool({ ...pay, risk: "R0" })];
  const payer = agent({ name: "second_payer", tools, planner: { workflow: [{ call: pay.name }] } });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await ada.apply(definitions({ agents: [payer] }, { url }));
  const { reason } = await ada.tasks.wait(await ada.tasks.submit(payer));
  assert.match(reason?.message ?? "", /is a write here/);
  assert.equal(runs, 0);
});

test("a planner is sent the log from where it asked, unless it needs it all", async () => {
  const seen: unknown[] = [];
  const forgetful = agent({
    name: "forgetful",
    // With one attempt, a 409 that counted as a failure would make a dead letter.
    retry: { max_attempts: 1 },
    planner({ step, log, log_start }) {
      seen.push([step, log_start, log]);
      if (step < 3) return { type: "continue", log_append: [`${step}a`, `${step}b`], log_from: 2 * step - 1 };
      if (log_start) throw new WholeLogNeeded();
      return { type: "finish", output: null };
    },
  });
  assert.equal((await ada.tasks.wait(await start(forgetful))).status, "succeeded");
  assert.deepEqual(seen, [
    [1, undefined, []],
    [2, 1, ["1b"]],
    [3, 3, ["2b"]],
    [3, undefined, ["1a", "1b", "2a", "2b"]],
  ]);
});
