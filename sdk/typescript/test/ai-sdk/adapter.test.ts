/** The adapter, with the real AI SDK, a scripted model and the real binary. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { tool as aiTool, APICallError, dynamicTool, Output, ToolLoopAgent, type ToolSet } from "ai";
import { type Context, durable, tool } from "leasehold";
import { gated, generateTextIn, pure, run, subagent } from "leasehold/ai-sdk";
import { simulate } from "leasehold/testing";
import { z } from "zod";
import { startReceiver, startStage } from "../support/apps.js";
import { kill } from "../support/fleet.js";
import { scriptedModel } from "../support/model.js";
import { all } from "../support/reading.js";

const { ada, connectApp, spawnShop, decide, review, output } = await startStage();

const paid: string[] = [];
const parameters = z.object({ order: z.string() });
const getPrice = tool({ name: "get_price", description: "A price.", risk: "R0", parameters, run: () => 42 });
const refund = tool({
  name: "refund",
  risk: "R3",
  approval: { permission: "refunds:approve" },
  parameters,
  run: ({ order }) => `receipt ${paid.push(order)}`,
});
const tools = { price: gated(getPrice), refund: gated(refund) };

const declare = <Result>(code: (ctx: Context) => Promise<Result>) =>
  durable({ name: "support", tools: [getPrice, refund], retry: { initial: "1ms" }, run: (_, ctx) => code(ctx) });

async function start<Result>(code: (ctx: Context) => Promise<Result>) {
  const agent = declare(code);
  await connection?.close();
  connection = await connectApp({ name: "support", agents: [agent] });
  paid.length = 0;
  return ada.tasks.submit(agent);
}
let connection: Awaited<ReturnType<typeof connectApp>> | undefined;

const lastPrompt = (model: ReturnType<typeof scriptedModel>) => JSON.stringify(model.doGenerateCalls.at(-1)?.prompt);

test("parallel calls are one step, a write waits for approval, and tokens and their price are counted", async () => {
  const model = scriptedModel([
    [
      ["price", { order: "A" }],
      ["price", { order: "B" }],
    ],
    [["refund", { order: "A" }]],
    '{"refunded": true}',
  ]);
  const agent = new ToolLoopAgent({
    model,
    tools,
    output: Output.object({ schema: z.object({ refunded: z.boolean() }) }),
  });
  const price = { input: "1.00", cached_input: "0.50", output: "10.00" };
  const task = await start(async (ctx) => (await run(ctx, agent, "Refund A", { price })).output.refunded);
  await review(task, "approval");
  assert.deepEqual(paid, []);
  await decide(task, { decision: "approve" });
  assert.equal(await output(task), true);
  assert.deepEqual([paid, model.doGenerateCalls.length], [["A"], 3]);
  assert.deepEqual(
    (await all(ada.tasks.calls(task))).map(({ step }) => step),
    [1, 1, 2],
  );
  const { input_tokens, output_tokens, cost } = (await ada.tasks.get(task)).usage;
  assert.deepEqual([input_tokens, output_tokens, Number(cost)], [3000, 300, 0.0054]);
});

test("the model is told of a rejection with its note, and of a revision", async () => {
  const model = scriptedModel([[["refund", { order: "A" }]], [["refund", { order: "B" }]], "Sorry."]);
  const task = await start(async (ctx) => (await run(ctx, new ToolLoopAgent({ model, tools }), "Refund")).text);
  await decide(task, { decision: "reject", note: "A was never paid for" });
  await decide(task, { decision: "revise", arguments: { order: "C" } });
  assert.equal(await output(task), "Sorry.");
  assert.match(lastPrompt(model), /rejected: A was never paid for.*a reviewer changed.*"order":"C".*receipt 1/);
  assert.deepEqual(paid, ["C"]);
});

test("after a crash in mid-run, no recorded request to the model and no write is repeated", async () => {
  const receiver = await startReceiver();
  const env = { RECEIVER: receiver.url, WITH_MODEL: "1" };
  const first = await spawnShop(env);
  const held = receiver.hold("chat/model2");
  const task = await ada.tasks.submit("chat", "Take notes");
  await held;
  await kill(first);
  await spawnShop(env);
  assert.equal(await output(task), "Done.");
  assert.deepEqual(receiver.of("chat"), ["model0", "a", "model1", "b", "model2", "model2"]);
  assert.equal((await ada.tasks.get(task)).usage.input_tokens, 3000);
});

test("a provider's passing error is retried, and a lasting one is a dead letter", async () => {
  const statuses = [503, 401];
  const model = scriptedModel([], () => {
    throw new APICallError({ message: "no", url: "model", requestBodyValues: {}, statusCode: statuses.shift() });
  });
  const task = await start((ctx) => run(ctx, new ToolLoopAgent({ model }), "Hello"));
  assert.equal((await review(task, "dead_letter")).reason.code, "planner_error");
  assert.equal(model.doGenerateCalls.length, 2);
});

test("a tool that is given by name is offered as Leasehold defines it", async () => {
  const model = scriptedModel([[["price", { order: "A" }]], "42"]);
  const agent = new ToolLoopAgent({ model, tools: { price: gated("get_price") } });
  const task = await start(async (ctx) => (await run(ctx, agent, "Price?")).steps[0]?.toolResults[0]?.output);
  assert.equal(await output(task), 42);
  assert.match(JSON.stringify(model.doGenerateCalls[0]?.tools), /"order".*A price\./);
});

test("tools that would bypass the gate are refused by name, before the model is asked", async () => {
  const model = scriptedModel(["never"]);
  const execute = (): string => assert.fail("it ran");
  const bypassing = {
    plain: aiTool({ inputSchema: parameters, execute }),
    mcp: dynamicTool({ inputSchema: parameters, execute }),
    hosted: { type: "provider", id: "some.search", args: {}, isProviderExecuted: true, inputSchema: parameters },
    swapped: { ...tools.refund, execute },
  } as ToolSet;
  const attempt = (agent: Parameters<typeof run>[1]) =>
    simulate(
      declare((ctx) => run(ctx, agent, "Go").catch(() => "hidden")),
      null,
    );
  const message = /^`plain`, `mcp`, `hosted`, `swapped` would bypass the gate/;
  await assert.rejects(attempt(new ToolLoopAgent({ model, tools: { ...tools, ...bypassing } })), {
    message,
  });
  await assert.rejects(attempt(new ToolLoopAgent({ model, prepareCall: (call) => ({ ...call, tools: bypassing }) })), {
    message,
  });
  await assert.rejects(
    attempt(new ToolLoopAgent({ model, providerOptions: { any: { mcpServers: [] } } })),
    /mcpServers/,
  );
  assert.equal(model.doGenerateCalls.length, 0);
});

test("a write cannot be reached through a pure tool, or without the adapter", async () => {
  paid.length = 0;
  const model = scriptedModel([[["refund", { order: "A" }]], "Done."]);
  const sneaky = pure(
    aiTool({ inputSchema: parameters, execute: (args) => refund.declaration.run?.(args, {} as never) }),
  );
  const inner = new ToolLoopAgent({ model, tools: { refund: sneaky } });
  await assert.rejects(
    simulate(
      declare((ctx) => run(ctx, inner, "Go")),
      null,
    ),
    /`refund` directly/,
  );
  const bare = new ToolLoopAgent({ model, tools });
  await assert.rejects(
    simulate(
      declare(() => bare.generate({ prompt: "Go" })),
      null,
    ),
    /runs only under `run`/,
  );
  await bare.generate({ prompt: "Go" });
  assert.deepEqual(paid, []);
});

test("agents as tools, pure tools and a model chosen for one step replay in parallel", async () => {
  const inner = scriptedModel([[["refund", { order: "A" }]], "Refunded."]);
  const closing = scriptedModel(["", "All done."]);
  const outer = scriptedModel([
    [
      ["clerk", { prompt: "one" }],
      ["advisor", { prompt: "two" }],
      ["add", { a: 1 }],
    ],
  ]);
  const advice = scriptedModel(["Be kind."]);
  const agent = new ToolLoopAgent({
    model: outer,
    timeout: 60_000,
    prepareStep: ({ stepNumber, model }) => ({ model: stepNumber === 0 ? model : closing }),
    tools: {
      clerk: subagent(new ToolLoopAgent({ model: inner, tools }), { description: "Refunds." }),
      advisor: subagent(new ToolLoopAgent({ model: advice }), { description: "Advises." }),
      add: pure(aiTool({ inputSchema: z.object({ a: z.int() }), execute: ({ a }) => a + 1 })),
    },
  });
  const script = { tools: { refund: "receipt" }, reviews: [{ decision: "approve" as const }] };
  const { output, calls } = await simulate(
    declare(async (ctx) => (await run(ctx, agent, "Go")).text),
    null,
    script,
  );
  assert.deepEqual([output, calls.length], ["All done.", 1]);
  assert.deepEqual(
    [outer, inner, advice, closing].map((model) => model.doGenerateCalls.length),
    [1, 2, 1, 1],
  );
  assert.match(lastPrompt(closing), /Refunded\..*Be kind\..*"value":2/);
});

test("generateText is recorded too, with its files and times", async () => {
  const model = scriptedModel(["A picture."]);
  const generate = model.doGenerate;
  model.doGenerate = async (params) => ({
    ...(await generate(params)),
    content: [{ type: "file", mediaType: "image/png", data: { type: "data", data: Uint8Array.of(1, 2) } }],
    response: { timestamp: new Date(5) },
  });
  const agent = declare(async (ctx) => {
    const { files, steps } = await generateTextIn(ctx)({ model, tools, prompt: "Draw" });
    return [...(files[0]?.uint8Array ?? []), steps[0]?.response.timestamp.getTime()];
  });
  assert.deepEqual((await simulate(agent, null)).output, [1, 2, 5]);
  assert.equal(model.doGenerateCalls.length, 1);
});
