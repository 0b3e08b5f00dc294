/** Durable functions on the real binary. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Context, Durable } from "leasehold";
import { CallDiffered, CallFailed, ChildFailed, definitions, durable, modelAgent } from "leasehold";
import { SignalTimeout, StepFailed, tool, ToolError } from "leasehold";
import { serve } from "leasehold/node";
import { z } from "zod";
import { startStage, until } from "./support/apps.js";
import { all } from "./support/reading.js";

const { fleet, ada, connectApp, decide, review, output } = await startStage();
const quickly = { initial: "1ms", max: "10ms" };
let made = 0;

/** Each test has tools and an app of its own. */
function shop() {
  const name = `shop${++made}`;
  const paid: number[] = [];
  const parameters = z.object({ cents: z.int() });
  const echo = tool({ name: `${name}_echo`, risk: "R0", parameters: z.looseObject({}), run: (args) => args });
  const refund = tool({
    name: `${name}_refund`,
    risk: "R3",
    approval: { permission: "refunds:approve" },
    parameters,
    run: ({ cents }) => `receipt ${paid.push(cents)}`,
  });
  const declare = <Output>(run: (ctx: Context) => Promise<Output>, spawns: Durable<never>[] = []) =>
    durable({ name, tools: [echo, refund], spawns, retry: quickly, run: (_: unknown, ctx) => run(ctx) });
  const deploy = <Output>(run: (ctx: Context) => Promise<Output>, build?: string) =>
    connectApp({ name, build, agents: [declare(run)] });
  async function start<Output>(run: (ctx: Context) => Promise<Output>, spawns?: Durable<never>[]) {
    const agent = declare(run, spawns);
    await connectApp({ name, agents: [agent] });
    return ada.tasks.submit(agent);
  }
  return { name, paid, echo, refund, declare, deploy, start };
}

test("a write waits for approval with no app connected, and a new process goes on from the record", async () => {
  const { name, paid, echo, refund, deploy } = shop();
  const runs: unknown[] = [];
  let assessed = 0;
  const odd = { z: 1e21, a: [0.1, -0.000001, "é 🌍 \u0000 \ud83c"], 10: null };
  const code = () => async (ctx: Context) => {
    const value = await ctx.step("assess", () => ({ ...odd, n: ++assessed, at: new Date(0) }));
    runs.push(JSON.stringify([value, await ctx.call(echo, { b: 1, a: 2 }), ctx.now(), ctx.uuid()]));
    ctx.emit("Asking.");
    return `${await ctx.call(refund, { cents: 5 })} for ${ctx.tenant}/${ctx.user}`;
  };
  const first = await deploy(code());
  const task = await ada.tasks.submit(name);
  await review(task, "approval");
  await first.close();
  await decide(task, { decision: "approve" });
  await until(async () => (await ada.apps()).some((app) => app.name === name && app.waiting === 1));

  await deploy(code());
  assert.equal(await output(task), "receipt 1 for acme/ada");
  assert.deepEqual([assessed, paid, runs.length], [1, [5], 2]);
  assert.equal(runs[0], runs[1]);
  assert.equal((await all(ada.tasks.stream(task))).filter(({ data }) => data.summary === "Asking.").length, 1);
});

test("calls that are awaited together are one step, up to 128", async () => {
  const { echo, start } = shop();
  const numbers = Array.from({ length: 130 }, (_, n) => n);
  const task = await start((ctx) => Promise.all(numbers.map(async (n) => (await ctx.call(echo, { n })).n)));
  assert.deepEqual(await output(task), numbers);
  assert.equal((await ada.tasks.get(task)).usage.steps, 3);
});

test("a rejection, a revision and a repeat each reach the code as what they are", async () => {
  const { paid, refund, start } = shop();
  const task = await start(async (ctx) => {
    const told = [];
    for (const cents of [1, 2, 3]) told.push(await ctx.call(refund, { cents }).catch((error: unknown) => error));
    const [rejected, revised, repeated] = told;
    assert(rejected instanceof CallFailed && revised instanceof CallDiffered && repeated instanceof CallDiffered);
    return [rejected.status, rejected.note, revised.arguments, repeated.result];
  });
  await decide(task, { decision: "reject", note: "too little" });
  await decide(task, { decision: "revise", arguments: { cents: 3 } });
  assert.deepEqual(await output(task), ["rejected", "too little", { cents: 3 }, "receipt 1"]);
  assert.deepEqual(paid, [3]);
});

test("sleeps, signals, questions and children work in parallel branches", async () => {
  const { start } = shop();
  const double = durable({
    name: "double",
    run: (n: number, ctx) => ctx.step("double", () => (n > 0 ? n * 2 : Promise.reject(new ToolError("not positive")))),
  });
  const task = await start(
    (ctx) =>
      Promise.all([
        ctx.sleep("20ms").then(() => ctx.waitSignal("go")),
        ctx.waitSignal("never", { timeout: "50ms" }).catch((error: unknown) => error instanceof SignalTimeout),
        ctx.askUser("How many?", z.int()),
        ctx.spawn(double, 2),
        ctx
          .spawn(double, 0)
          .catch((error: unknown) => error instanceof ChildFailed && error.message.includes("not positive")),
      ]),
    [double],
  );
  await ada.reviews.decide(await review(task, "question"), { decision: "answer", answer: 7 });
  await ada.tasks.signal(task, "go", "gone");
  assert.deepEqual(await output(task), ["gone", true, 7, 4, true]);
});

test("a step that throws is retried without its sibling, and only a ToolError reaches the code", async () => {
  const runs = { steady: 0, flaky: 0, final: 0 };
  const task = await shop().start(async (ctx) => {
    await Promise.all([
      ctx.step("steady", () => ++runs.steady),
      ctx.step("flaky", () => (++runs.flaky < 3 ? Promise.reject(new Error("down")) : 0)).catch(() => assert.fail()),
    ]);
    return ctx
      .step("final", () => Promise.reject(new ToolError(`no ${++runs.final}`)))
      .catch((error: unknown) => error instanceof StepFailed && error.reason);
  });
  assert.equal(await output(task), "no 1");
  assert.deepEqual(runs, { steady: 1, flaky: 3, final: 1 });
});

test("an uncaught rejection fails the task and names the user's line", async () => {
  const { refund, start } = shop();
  const task = await start((ctx) => ctx.call(refund, { cents: 1 }));
  await decide(task, { decision: "reject", note: "no" });
  const { status, reason } = await ada.tasks.wait(task);
  assert.equal(status, "failed");
  assert.match(reason?.message ?? "", /^CallFailed: .* rejected: no\n +at .*durable\.test\.ts:\d+/);
});

test("a bug is a dead letter, which a fixed build resumes without running a step again", async () => {
  const { name, deploy } = shop();
  let runs = 0;
  const broken = await deploy(async (ctx) => JSON.parse(`{${await ctx.step("count", () => ++runs)}`) as unknown);
  const task = await ada.tasks.submit(name);
  const letter = await review(task, "dead_letter");
  assert.equal(letter.reason.code, "planner_error");
  assert.match(letter.reason.message, /SyntaxError: .*\n +at .*durable\.test\.ts:\d+/);
  assert.doesNotMatch(letter.reason.message, /src\/durable/);
  await broken.close();
  await deploy((ctx) => ctx.step("count", () => ++runs));
  await ada.reviews.decide(letter, { decision: "retry" });
  assert.equal(await output(task), 1);
});

test("what Leasehold refuses ends the task, and a reply that is too large costs no other", async () => {
  const ended = async (run: (ctx: Context) => Promise<unknown>) => {
    const { status, reason } = await ada.tasks.wait(await shop().start(run));
    return `${status} ${reason?.message ?? ""}`;
  };
  assert.match(await ended(() => Promise.resolve("x".repeat(2 << 20))), /^failed .*too_large/);
  assert.match(await ended((ctx) => ctx.spawn("stranger", {})), /^failed .*stranger/);
  assert.match(await ended((ctx) => ctx.step("big", () => "x".repeat(19 << 20))), /^in_review .*over the limit/);
});

test("a redeploy during an approval reopens nothing, and code that adds steps fits", async () => {
  const { name, paid, refund, deploy } = shop();
  const old = await deploy((ctx) => ctx.call(refund, { cents: 1 }), "one");
  const task = await ada.tasks.submit(name);
  const { id } = await review(task, "approval");
  await deploy(async (ctx) => [await ctx.call(refund, { cents: 1 }), await ctx.step("more", () => "more")], "two");
  await old.close();
  await decide(task, { decision: "approve" });
  assert.deepEqual(await output(task), ["receipt 1", "more"]);
  assert.deepEqual(paid, [1]);
  assert.deepEqual(
    (await all(ada.reviews.list({ task_id: task.id }))).map((each) => each.id),
    [id],
  );
});

test("a redeploy that does not fit runs nothing new, and names the first difference", async () => {
  const { name, paid, refund, deploy } = shop();
  const code = (step: string) => async (ctx: Context) => {
    await ctx.step(step, () => paid.push(0));
    await ctx.askUser("Go on?");
    return ctx.call(refund, { cents: 1 });
  };
  const old = await deploy(code("assess"), "one");
  const task = await ada.tasks.submit(name);
  const question = await review(task, "question");
  await old.close();
  await deploy(code("judge"), "two");
  await fleet.ageConnections();
  await ada.reviews.decide(question, { decision: "answer", answer: true });
  const { reason } = await review(task, "dead_letter");
  assert.equal(reason.code, "replay_mismatch");
  assert.match(reason.message, /entry 1 .* the step `assess`, but the code now asks for the step `judge`/);
  assert.deepEqual(paid, [0]);
});

test("an app that is served over HTTP can have durable functions too", async () => {
  const { echo, declare } = shop();
  const agent = declare(async (ctx) => ctx.call(echo, { n: await ctx.step("one", () => 1) }));
  const server = await serve({ agents: [agent] }, { port: 0, secret: fleet.secret });
  after(() => server.close());
  await ada.apply(definitions({ agents: [agent] }, { url: server.url }));
  assert.deepEqual(await output(await ada.tasks.submit(agent)), { n: 1 });
});

test("an app's own key serves it but applies nothing, so its definitions are applied for it", async () => {
  const { name, echo, declare } = shop();
  const chat = modelAgent({ name: "chat", model: "main", instructions: "Help.", tools: [echo] });
  const app = {
    name,
    agents: [declare((ctx) => ctx.call(echo.name, { n: 1 })), chat],
    models: { main: { api: "openai-chat", name: "small", base_url: `${fleet.url}/unused` } },
  } as const;
  const apiKey = await fleet.createAppKey(name);
  await connectApp({ ...app, apiKey });
  await assert.rejects(ada.tasks.submit(name), { code: "unknown_agent" });
  assert.equal((await ada.apply(definitions(app))).length, 5);
  assert.deepEqual(await output(await ada.tasks.submit(name)), { n: 1 });
  await assert.rejects(connectApp({ name: "another", apiKey }), { status: 403 });
  await assert.rejects(connectApp({ name, apiKey: "wrong" }), { status: 401 });
  await assert.rejects(
    connectApp({ name, agents: [chat], tools: [tool({ name: "bad", risk: "R0", allow: "(", run: () => 0 })] }),
    { status: 422 },
  );
});

test("a write whose result cannot be sent is not reported as undone, and its lookup settles it", async () => {
  let runs = 0;
  const big = tool({
    name: "big",
    risk: "R2",
    approval: { auto: "true" },
    retry: quickly,
    run: () => String(++runs).repeat(19 << 20),
    lookup: () => "found",
  });
  const agent = durable({ name: "big", tools: [big], run: (_, ctx) => ctx.call(big, {}) });
  await connectApp({ name: "big", agents: [agent] });
  assert.deepEqual([await output(await ada.tasks.submit(agent)), runs], ["found", 1]);
});
