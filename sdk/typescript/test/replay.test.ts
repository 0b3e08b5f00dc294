/** Replay, the kept run and the test kit. None of this needs a server. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import type { Context, Decision, Planner, Step } from "leasehold";
import { agent, CallFailed, createHandler, durable, PartialResult, tool, ToolError, WholeLogNeeded } from "leasehold";
import { type Script, simulate } from "leasehold/testing";
import { z } from "zod";
import { SECRET, signed } from "./support/signing.js";

let ran = 0;
const read = tool({ name: "read", risk: "R0", parameters: z.object({ n: z.int() }), run: ({ n }) => n + ++ran });
const pay = tool({ name: "pay", risk: "R2", parameters: z.object({ n: z.int() }), run: () => ({ at: new Date() }) });
const tools = { read: ({ n }: { n: number }) => n * 10, pay: "paid" };

type Code = (ctx: Context) => unknown;
const declare = (code: Code) => durable({ name: "f", tools: [read, pay], run: (_, ctx) => code(ctx) });
const play = (code: Code, script?: Script) => simulate(declare(code), null, { tools, ...script });
const plannerOf = (code: Code) => declare(code).declaration.planner as Planner;

function firstStep(): Step {
  const task = { id: crypto.randomUUID(), agent: "f", tenant: "acme", user: "ada", input: null };
  return { task, step: 1, state: null, log: [], observations: [], tools: [], remaining: { steps: 9, tool_calls: 9 } };
}

/** The request that follows once this decision is committed. */
function after(step: Step, { state, log_append = [] }: Decision): Step {
  return { ...step, step: step.step + 1, state, log: [...step.log, ...log_append] };
}
const withoutLog = (step: Step): Step => ({ ...step, log: [], log_start: step.log.length });

test("branches that race replay in the order in which they first finished", async () => {
  const { output } = await play(async (ctx) => {
    const order: unknown[] = [];
    const branch = async (n: number) => {
      order.push(await ctx.step("same name", () => delay(30 - n * 10, n)), ctx.uuid().length);
      await ctx.sleep(`${n}h`);
      order.push(await ctx.call(read, { n }));
    };
    await Promise.all([1, 2, 3].map(branch));
    return order.filter((each) => each !== 36);
  });
  assert.deepEqual((output as number[]).slice(0, 3).sort(), [1, 2, 3]);
  assert.deepEqual((output as number[]).slice(3), [10, 20, 30]);
});

test("sleeps overlap, and one can race a signal", async () => {
  const code = async (ctx: Context) => {
    await Promise.all([ctx.sleep("2d"), ctx.sleep("1d"), ctx.sleep(new Date(1000))]);
    const first = await Promise.race([ctx.waitSignal("paid"), ctx.sleep("1d").then(() => "late")]);
    return [first, await ctx.wait_signal("next"), ctx.now().getUTCDate()];
  };
  const now = new Date(0);
  assert.deepEqual((await play(code, { now, signals: { next: [1] } })).output, ["late", 1, 4]);
  assert.deepEqual((await play(code, { now, signals: { paid: ["yes"], next: [1] } })).output, ["yes", 1, 3]);
});

test("a branch that briefly awaits something else still replays", async () => {
  const code = (ctx: Context) => Promise.all([delay(5).then(() => ctx.call(read, { n: 1 })), ctx.call(read, { n: 2 })]);
  assert.deepEqual((await play(code)).output, [10, 20]);
});

test("now, uuid and emit cost no step, and happen once", async () => {
  const { steps, output, emitted } = await play(async (ctx) => {
    ctx.emit("a");
    const ids = [ctx.uuid(), ctx.uuid(), ctx.now()];
    await ctx.step("say", () => {
      ctx.emit("b");
    });
    ctx.emit("c");
    await ctx.call(read, { n: 1 });
    ctx.emit("d");
    return ids;
  });
  const [one, two] = output as string[];
  assert.deepEqual([steps, emitted], [2, "abcd"]);
  assert(z.uuid().safeParse(one).success && one !== two);
});

test("code that changes a result does not change the record", async () => {
  const { output } = await play(async (ctx) => {
    const list = await ctx.step("list", () => [1]);
    list.push(2);
    await ctx.sleep(1);
    return list;
  });
  assert.deepEqual(output, [1, 2]);
});

test("the kit scripts reviews, failures, answers and children, and says what a script lacks", async () => {
  const code = async (ctx: Context) => {
    const outcomes = [];
    for (const n of [1, 2, 3, 4, 4, 0.5]) outcomes.push(await ctx.outcome(pay, { n }));
    return [...outcomes.map((seen) => (seen.deduplicated ? "repeat" : seen.status)), await ctx.askUser("Sure?")];
  };
  const approve = { decision: "approve" } as const;
  const pays = ({ n }: { n: number }) =>
    n === 2 ? Promise.reject(new ToolError("no")) : n === 3 ? new PartialResult(1) : n;
  const script = { tools: { pay: pays }, reviews: [{ decision: "reject" } as const, approve, approve, approve] };
  const { output } = await play(code, { ...script, answers: ["yes"] });
  assert.deepEqual(output, ["rejected", "failed", "partial", "succeeded", "repeat", "invalid", "yes"]);
  await assert.rejects(play(code, script), /no answer to "Sure\?"/);
  await assert.rejects(play(code), /no review of the call to `pay`/);
  const parent = durable({ name: "parent", spawns: ["child"], run: (_, ctx) => ctx.spawn("child", 1) });
  assert.equal((await simulate(parent, null, { children: { child: (n: number) => n + 1 } })).output, 2);
  assert.equal(ran, 0);
});

test("a call that fails while another is awaited is no unhandled rejection", async () => {
  const { output } = await play(
    async (ctx) => {
      const [first, second] = [ctx.call(pay, { n: 1 }), ctx.call(read, { n: 1 })];
      await second;
      return first.catch((error: unknown) => error instanceof CallFailed);
    },
    { reviews: [{ decision: "reject" }] },
  );
  assert.equal(output, true);
});

test("the kit shows code that is not deterministic", async () => {
  let runs = 0;
  await Promise.all([
    assert.rejects(
      play((ctx) => ctx.step("one", String, Math.random())),
      /gives it other arguments/,
    ),
    assert.rejects(
      play(() => Math.random()),
      /ended otherwise/,
    ),
    assert.rejects(
      play((ctx) => runs++ === 0 && ctx.call(read, { n: 1 })),
      /`read`, but the code now ends before it/,
    ),
  ]);
});

test("a value that is added or removed within the record is a mismatch", async () => {
  const code = (ids: number) => async (ctx: Context) => {
    for (let made = 0; made < ids; made++) ctx.uuid();
    await ctx.step("one", () => 1);
    await ctx.step("two", () => assert.fail("it ran"));
  };
  const step = firstStep();
  const next = after(step, await plannerOf(code(1))(step));
  for (const ids of [0, 2]) await assert.rejects(async () => plannerOf(code(ids))(next), { code: "replay_mismatch" });
});

test("a step that is asked for again, during or after its decision, runs once", async () => {
  let runs = 0;
  const planner = plannerOf((ctx) => ctx.step("slow", () => delay(5, ++runs)));
  const step = firstStep();
  const [one, two] = await Promise.all([planner(step), planner(step)]);
  assert.deepEqual([two, await planner(step), runs], [one, one, 1]);
});

test("a kept run is dropped, without running its `finally`, if another process's decision was committed", async () => {
  let cleaned = 0;
  const code = (who: string) => async (ctx: Context) => {
    try {
      const winner = await ctx.step("who", () => who);
      return await ctx.step("then", () => winner);
    } finally {
      cleaned++;
    }
  };
  const step = firstStep();
  const theirs = await plannerOf(code("them"))(step);
  const mine = plannerOf(code("me"));
  await mine(step);
  const next = after(step, theirs);
  await assert.rejects(async () => mine(withoutLog(next)), WholeLogNeeded);
  assert.deepEqual(
    [(await mine(next)) as object].map((decision) => "output" in decision && decision.output),
    ["them"],
  );
  assert.equal(cleaned, 1);
});

test("what is kept is bounded, and the oldest run goes first", async () => {
  const large = "x".repeat(15 << 20);
  const planner = plannerOf(async (ctx) => [await ctx.step("one", () => large), await ctx.step("two", () => 2)].length);
  const nexts = [];
  for (const step of Array.from({ length: 9 }, firstStep)) nexts.push(withoutLog(after(step, await planner(step))));
  const [oldest, newest] = [nexts[0], nexts[8]] as [Step, Step];
  await assert.rejects(async () => planner(oldest), WholeLogNeeded);
  assert.equal((await planner(newest)).type, "finish");
});

test("a durable function cannot use a tool directly, or wait for `ctx` in a step, even if it catches the error", async () => {
  const direct = () => read.declaration.run?.({ n: 1 }, {} as never);
  const hide = (work: () => unknown) =>
    Promise.resolve()
      .then(work)
      .catch(() => "hidden");
  await assert.rejects(
    play(() => hide(direct)),
    /`read` directly .* bypass the gate/,
  );
  await assert.rejects(
    play((ctx) => ctx.step("s", () => hide(direct))),
    /`read` directly/,
  );
  await assert.rejects(
    play(() => pay.call({ n: 1 })),
    /would run nothing/,
  );
  await assert.rejects(
    play((ctx) => ctx.step("s", () => ctx.call(read, { n: 1 }))),
    /the step `s` waits for `ctx`/,
  );
  await assert.rejects(
    play((ctx) => ctx.step("s", () => 1n)),
    /is not JSON/,
  );
  assert.equal(ran, 0);
});

test("a hand-written planner that runs a tool is warned, and other code is not", async (t) => {
  const warn = t.mock.method(console, "warn", () => undefined);
  const own = tool({ name: "own", risk: "R0", run: () => 7 });
  const direct = () => own.declaration.run?.({}, {} as never);
  assert.deepEqual([direct(), warn.mock.callCount()], [7, 0]);
  const agents = [agent({ name: "f", planner: () => ({ type: "finish", output: direct() }) })];
  const body = JSON.stringify(firstStep());
  const request = new Request("http://app/planners/f", { method: "POST", body, headers: signed(body) });
  const reply = await createHandler({ agents }, { secret: SECRET })(request);
  assert.deepEqual([await reply.json(), warn.mock.callCount()], [{ action: { type: "finish", output: 7 } }, 1]);
});

test("types flow from a tool to its caller, and the type checker refuses wrong arguments", async () => {
  const typed = durable({
    name: "typed",
    input: z.object({ n: z.string().transform(Number) }),
    tools: [read, pay],
    async run({ n }, ctx) {
      const result: number = await ctx.call(read, { n });
      const at: string = (await ctx.step("time", () => ({ at: new Date(0) }))).at;
      // @ts-expect-error -- `n` is a number.
      const { status } = await ctx.outcome(read, { n: "one" });
      // @ts-expect-error -- `n` is missing.
      await ctx.call(read, {}).catch(() => undefined);
      // @ts-expect-error -- The result is a number.
      const text: string = await ctx.call(read, { n: 2 });
      return { result, at, status, text };
    },
  });
  const { output } = await simulate(typed, { n: "1" }, { tools });
  assert.deepEqual([output?.result, output?.at, output?.status], [10, "1970-01-01T00:00:00.000Z", "invalid"]);
  // @ts-expect-error -- The input has a string.
  await assert.rejects(simulate(typed, { n: 1 }), /the input does not fit/);
});
