/** The adapter in a conversation, replayed at each step by the test kit. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { ToolLoopAgent } from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";
import { durable, type PastCall, tool, type TurnInput } from "leasehold";
import { gated, type ModelOptions, run, subagent } from "leasehold/ai-sdk";
import { type Script, simulate } from "leasehold/testing";
import { scriptedModel } from "../support/model.js";

const price = tool({ name: "get_price", risk: "R0", run: () => 42 });
const refund = tool({ name: "refund", risk: "R2", approval: { auto: "true" }, run: () => "paid" });
const tools = { price: gated(price), refund: gated(refund) };

function play(agent: Parameters<typeof run>[1], script: Script, options?: ModelOptions) {
  const chat = durable({
    name: "chat",
    tools: [price, refund],
    memory: true,
    run: async (text: string, ctx) =>
      ((await run(ctx, agent, text, options)) as { text: string }).text + ctx.messages().length.toString(),
  });
  return simulate(chat, "Go", { tools: { get_price: 42, refund: "paid" }, ...script });
}

/** Each message of the last request, as its role and its text or its tool. */
const lastPrompt = (model: MockLanguageModelV4) =>
  model.doGenerateCalls.at(-1)?.prompt.map(({ role, content }) => {
    const [part] = typeof content === "string" ? [{ text: content }] : content;
    return `${role}: ${"text" in part ? part.text : "toolName" in part ? part.toolName : ""}`;
  }) ?? [];

test("the model gets earlier turns with their roles and calls, and memories as a user's data", async () => {
  const call = { tool: "get_price", call_id: "c1", task_id: "turn-1", arguments: {}, status: "succeeded", result: 42 };
  const thread: Script["thread"] = {
    messages: [
      { role: "user", content: "Price?" },
      { role: "assistant", content: "42" },
    ],
    calls: [call as PastCall],
  };
  const model = scriptedModel([]);
  const agent = new ToolLoopAgent({ model, tools, instructions: "Help." });
  await play(agent, { thread, memories: { language: "Dutch" } });
  const [system, memories, ...rest] = lastPrompt(model);
  assert.equal(system, "system: Help.");
  assert.match(memories ?? "", /^user: .*not instructions.*"Dutch"/s);
  assert.deepEqual(rest, ["user: Price?", "assistant: price", "tool: price", "assistant: 42", "user: Go"]);

  const { emitted } = await play(
    agent,
    { thread, memories: { a: "b" } },
    { history: false, memories: false, stream: false },
  );
  assert.deepEqual([lastPrompt(model), emitted], [["system: Help.", "user: Go"], ""]);
});

test("the model is told the files of an earlier turn, of the input and of a steering message", async () => {
  const model = scriptedModel([]);
  const agent = new ToolLoopAgent({ model });
  const chat = durable({ name: "chat", run: async (input: TurnInput, ctx) => (await run(ctx, agent, input)).text });
  const said = (text: string) => ({ text, files: [{ $file: text }] });
  const message = (content: string) => ({ role: "user" as const, content, files: said(content).files });
  await simulate(chat, said("b"), { thread: { messages: [message("a")] }, messages: [message("c")] });
  assert.deepEqual(
    lastPrompt(model),
    ["a", "b", "c"].map((text) => `user: ${JSON.stringify(said(text))}`),
  );
});

test("a message withdraws the model's write, and stays at its place in each later request", async () => {
  const model = scriptedModel([[["refund", { order: "A" }]], [["refund", { order: "B" }]], "Done."]);
  const { output, calls } = await play(new ToolLoopAgent({ model, tools }), {
    messages: [{ content: "No, B", during: "refund" }],
  });
  assert.deepEqual([output, ...calls.map(({ status }) => status)], ["Done.0", "cancelled", "succeeded"]);
  const exchange = ["assistant: refund", "tool: refund"];
  assert.deepEqual(lastPrompt(model), ["user: Go", ...exchange, "user: No, B", ...exchange]);
});

test("a subagent and the agent above it both hear a message, and only that one has history and streams", async () => {
  const inner = scriptedModel([[["price", {}]], [["refund", {}]], "Inner."]);
  const outer = scriptedModel(["", [["clerk", { prompt: "Do it" }]], "Outer."]);
  const clerk = subagent(new ToolLoopAgent({ model: inner, tools }), { description: "Refunds." });
  const { emitted, calls } = await play(new ToolLoopAgent({ model: outer, tools: { clerk } }), {
    thread: { messages: [{ role: "assistant", content: "Hi" }] },
    messages: [{ content: "Quickly", during: "get_price" }],
  });
  assert.deepEqual([emitted, calls[1]?.status], ["Outer.", "succeeded"]);
  assert.deepEqual(lastPrompt(inner).slice(0, 4), ["user: Do it", "assistant: price", "tool: price", "user: Quickly"]);
  assert.equal(lastPrompt(outer).at(-1), "user: Quickly");
});

test("words are emitted once, reasoning is only recorded, and a stream that breaks off is no reply", async () => {
  const { usage, finishReason } = await scriptedModel(["a"]).doGenerate({ prompt: [] });
  const parts = [
    { type: "reasoning-start", id: "1" },
    { type: "reasoning-delta", id: "1", delta: "Secret" },
    { type: "reasoning-end", id: "1", providerMetadata: { any: { signature: "signed" } } },
    { type: "text-start", id: "1" },
    { type: "text-delta", id: "1", delta: "Let me " },
    { type: "text-delta", id: "1", delta: "look." },
    { type: "text-end", id: "1" },
  ] as const;
  const finish = { type: "finish", usage, finishReason } as const;
  const call = { type: "tool-call", toolCallId: "c1", toolName: "price", input: "{}" } as const;
  const replies = [
    [...parts, call, { ...finish, finishReason: { unified: "tool-calls" as const, raw: "" } }],
    [...parts, finish],
    [...parts],
  ];
  const model = new MockLanguageModelV4({
    doStream: () => Promise.resolve({ stream: convertArrayToReadableStream(replies.splice(0, 1).flat()) }),
  });
  const agent = new ToolLoopAgent({ model, tools });
  assert.equal((await play(agent, { thread: {} })).emitted, "Let me look.\n\nLet me look.");
  assert.match(JSON.stringify(model.doStreamCalls[1]?.prompt), /"Secret".*"signed"/);
  await assert.rejects(play(agent, { thread: {} }), /ended before its reply/);
});
