/** A durable function in a conversation: history, memories and steering under replay. None of this needs a server. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { CallFailed, ChildFailed, type Context, definitions, durable, type Planner, type Step, tool } from "leasehold";
import { type Script, simulate } from "leasehold/testing";

const read = tool({ name: "read", risk: "R0", run: () => 1 });
const pay = tool({ name: "pay", risk: "R2", approval: { auto: "true" }, run: () => "paid" });

type Code = (ctx: Context) => unknown;
const declare = (code: Code) =>
  durable({ name: "f", tools: [read, pay], spawns: ["clerk"], memory: true, run: (_, ctx) => code(ctx) });
const play = (code: Code, script: Script) =>
  simulate(declare(code), "Hello", { tools: { read: 1, pay: "paid" }, children: { clerk: "done" }, ...script });
const stopDuring = (during?: string) => ({ messages: [{ content: "Stop", during }] });
const texts = (messages: { content: string }[] = []) => messages.map(({ content }) => content);

function withdrawal(error: unknown) {
  assert(error instanceof CallFailed);
  return [error.status, error.code, ...texts(error.messages)];
}

for (const during of [undefined, "read", "pay"]) {
  test(`a message that comes during ${during ?? "the start"} withdraws the write, which may be made again`, async () => {
    const { output, calls } = await play(async (ctx) => {
      await ctx.call(read, {});
      return [await ctx.call(pay, {}).catch(withdrawal), await ctx.call(pay, {}), texts(ctx.messages())];
    }, stopDuring(during));
    assert.deepEqual(output, [["cancelled", "withdrawn", "Stop"], "paid", ["Stop"]]);
    const proposed = during === "pay" ? ["cancelled", "succeeded"] : ["succeeded"];
    assert.deepEqual(
      calls.slice(1).map(({ status }) => status),
      proposed,
    );
  });
}

test("a message is taken once, at the same place in each replay, and then writes go on", async () => {
  const { output } = await play(async (ctx) => {
    await delay(2);
    const before = texts(ctx.messages());
    await ctx.call(read, {});
    const taken = [texts(ctx.messages()), texts(ctx.messages())];
    return [before, ...taken, await ctx.call(pay, {}), texts(ctx.messages())];
  }, stopDuring("read"));
  assert.deepEqual(output, [[], ["Stop"], [], "paid", []]);
});

test("every write and child that was asked for before a message was taken is withdrawn", async () => {
  const { output, calls } = await play(async (ctx) => {
    const asked = [ctx.outcome(pay, { n: 1 }), ctx.outcome(pay, { n: 2 })];
    const child = ctx
      .spawn("clerk", null)
      .catch((error: unknown) => error instanceof ChildFailed && texts(error.messages));
    ctx.messages();
    return [...(await Promise.all(asked)).map(({ messages }) => texts(messages)), await child];
  }, stopDuring());
  assert.deepEqual([output, calls], [[["Stop"], ["Stop"], ["Stop"]], []]);
});

test("the test kit gives history and memories, and reviews `remember`", async () => {
  const { output, calls } = await play(
    async (ctx) => {
      await ctx.call("remember", { name: "size", content: "M" });
      return [texts(ctx.thread?.messages), texts(ctx.memories)];
    },
    {
      thread: { messages: [{ role: "assistant", content: "Hi" }] },
      memories: { language: "Dutch" },
      reviews: [{ decision: "approve", note: "yes" }],
    },
  );
  assert.deepEqual([output, calls[0]?.note], [[["Hi", "Hello"], ["Dutch"]], "yes"]);
  assert.equal((await play((ctx) => ctx.thread === undefined, {})).output, true);
});

function firstStep(more: Partial<Step>): Step {
  const task = { id: crypto.randomUUID(), agent: "f", tenant: "acme", user: "ada", input: null };
  const remaining = { steps: 9, tool_calls: 9 };
  return { task, step: 1, state: null, log: [], observations: [], tools: [], remaining, ...more };
}

test("a replay has the memories that the function first read, even inside a step", async () => {
  const planner = () =>
    declare(async (ctx) => {
      await ctx.step("look", () => ctx.memories.length);
      await ctx.sleep(1);
      return texts(ctx.memories);
    }).declaration.planner as Planner;
  const step = firstStep({ memories: [{ name: "language", content: "Dutch", updated_at: "" }] });
  const { state, log_append: log = [] } = await planner()(step);
  const last = await planner()({ ...step, step: 2, state, log, memories: [] });
  assert.deepEqual("output" in last && last.output, ["Dutch"]);
});

test("a step that is asked again with a message is decided afresh, also when that comes as feedback", async () => {
  const planner = declare((ctx) => ctx.call(pay, {}).catch(withdrawal)).declaration.planner as Planner;
  const step = firstStep({});
  assert.equal((await planner(step)).type, "call_tools");
  const error = { code: "message", message: "Stop", retryable: false };
  const again = await planner({ ...step, observations: [{ type: "feedback", error }] });
  assert.deepEqual("output" in again && again.output, ["cancelled", "withdrawn", "Stop"]);
});

test("the keys for conversations are sent only when they are set", () => {
  const written = (settings: object) =>
    JSON.stringify(
      definitions({ agents: [durable({ name: "f", tools: [pay], run: () => 1, ...settings })] }, { url: "http://app" }),
    );
  assert.doesNotMatch(written({}), /memory|messages|in_chat/);
  assert.match(written({ memory: true, messages: true }), /"memory":true,"planner":{.*"messages":true}/);
});
