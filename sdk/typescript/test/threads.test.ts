/** Threads, tokens, memories and steering, on the real binary. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { CallFailed, type Context, durable, Leasehold, type ReplyPart, tool } from "leasehold";
import { z } from "zod";
import { startStage } from "./support/apps.js";
import { all } from "./support/reading.js";
import { startRelay } from "./support/relay.js";

const { fleet, ada, connectApp, output } = await startStage();
const backend = await fleet.client("acme", "backend", ["service"]);
const cleo = backend.actingFor({ tenant: "acme", user: "cleo" });

const cancelled: string[] = [];
const cancel = tool({
  name: "cancel",
  risk: "R2",
  approval: { in_chat: true },
  parameters: z.object({ order: z.string() }),
  run: ({ order }) => cancelled.push(order),
});

let code: (text: string, ctx: Context) => unknown;
const agent = durable({
  name: "support",
  tools: [cancel],
  memory: true,
  retry: { initial: "1ms" },
  run: (text: string, ctx) => code(text, ctx),
});
await connectApp({ name: "shop", agents: [agent] });

/** Gives the key of a new thread, whose turns run this. */
function thread(turn: typeof code): string {
  code = turn;
  cancelled.length = 0;
  return randomUUID();
}

async function stop(parts: AsyncIterable<ReplyPart>) {
  const seen = await all(parts);
  const last = seen.at(-1);
  assert(last?.type === "turn.stopped");
  return { ...last, said: seen.flatMap((part) => (part.type === "message" ? [part.content] : [])) };
}

test("a new customer's turns get their history, and a thread is listed, read and erased", async () => {
  const key = thread((_, ctx) => ctx.thread?.messages.map(({ role }) => role).join());
  const options = { agent, idempotencyKey: "one" };
  const sent = await cleo.threads.send(key, "One", options);
  assert.deepEqual(await cleo.threads.send(key, "One", options), sent);
  const { said, status } = await stop(cleo.threads.chat(key, [{ type: "text", text: "Two" }]));
  assert.deepEqual([said, status], [["user,assistant,user"], "succeeded"]);

  const owner = "cleo";
  assert.equal((await all(ada.threads.messages(key, { owner, limit: 3 }))).length, 4);
  assert.equal((await all(ada.threads.list({ owner })))[0]?.turns, 2);
  await assert.rejects(ada.threads.erase(key, { user: owner } as never), /no filter `user`/);
  await cleo.threads.erase(key);
  await assert.rejects(cleo.threads.get(key), { status: 404 });
});

test("words come live, survive a broken connection, and a retry takes back only its step's", async () => {
  const gate = new EventEmitter();
  let attempts = 0;
  const key = thread(async (_, ctx) => {
    ctx.emit("Well, ");
    await ctx.step("speak", async () => {
      ctx.emit(attempts++ === 0 ? "no" : "yes");
      await once(gate, "open");
      if (attempts === 1) throw new Error("once");
    });
    return "Well, yes.";
  });
  const relay = await startRelay();
  relay.target = Number(new URL(fleet.url).port);
  const { token } = await cleo.threads.createToken(key, { agent });
  const page = new Leasehold({ url: `http://127.0.0.1:${relay.port}`, token });
  const drafts: string[] = [];
  for await (const part of page.threads.chat(key, "May I?")) {
    if (part.type !== "text.delta" || part.draft === "Well, ") continue;
    if (drafts.push(part.draft) === 1) relay.cut();
    else gate.emit("open");
  }
  assert.deepEqual(drafts, ["Well, no", "Well, no", "Well, yes", "Well, yes."]);
});

test("the client runs without Node, renews its token, answers a question and approves a write", async () => {
  const key = thread(async (_, ctx) => {
    await ctx.call(cancel, { order: await ctx.askUser<string>("Which?") });
    return "Done.";
  });
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("../src/client/index.ts", import.meta.url))],
    bundle: true,
    platform: "browser",
    globalName: "sdk",
    write: false,
  });
  const web = {
    fetch,
    Headers,
    URL,
    URLSearchParams,
    AbortController,
    AbortSignal,
    TextDecoder,
    setTimeout,
    clearTimeout,
  };
  const globals = { ...web, crypto: { getRandomValues: crypto.getRandomValues.bind(crypto) } };
  const Bundled = runInNewContext(`${outputFiles[0]?.text ?? ""}; sdk.Leasehold`, globals) as typeof Leasehold;
  let asked = 0;
  const token = async () => (asked++ === 0 ? "lht_expired" : (await cleo.threads.createToken(key, { agent })).token);
  const page = new Bundled({ url: fleet.url, token });

  const question = await stop(page.threads.chat(key, "Cancel it"));
  assert.deepEqual([question.said, question.waiting_for, asked], [["Which?"], "question", 2]);
  const waiting = await stop(page.threads.chat(key, "A1"));
  const [approval] = waiting.approvals;
  assert(approval?.can_decide);
  assert.deepEqual(cancelled, []);
  await assert.rejects(page.threads.send(key, "Hello?", { if_busy: "reject" }), { code: "thread_busy" });
  await page.reviews.decide(approval, { decision: "approve" });
  assert.deepEqual([(await stop(page.threads.reply(key, waiting))).said, cancelled], [["Done."], ["A1"]]);
});

async function cancelOrExplain(order: string, ctx: Context) {
  return ctx.call(cancel, { order }).catch((error: unknown) => {
    assert(error instanceof CallFailed);
    return `${error.code ?? ""}: ${error.messages.map(({ content }) => content).join()}`;
  });
}

test("steering withdraws a write that waits for approval", async () => {
  const key = thread(cancelOrExplain);
  assert.equal((await stop(cleo.threads.chat(key, "A1", { agent }))).status, "in_review");
  const { said } = await stop(cleo.threads.chat(key, "Wrong order", { if_busy: "steer" }));
  assert.deepEqual([said, cancelled], [["withdrawn: Wrong order"], []]);
});

test("a task that is steered in the middle of a step never proposes its write", async () => {
  const gate = new EventEmitter();
  const opened = once(gate, "open");
  thread(async (order, ctx) => {
    await ctx.sleep(1);
    await ctx.step("think", () => {
      ctx.emit("Thinking");
      return opened;
    });
    return cancelOrExplain(order, ctx);
  });
  const task = await ada.tasks.submit(agent, "A1");
  for await (const event of ada.tasks.stream(task, { deltas: true })) if (event.type === "text.delta") break;
  await ada.tasks.steer(task, "Stop");
  gate.emit("open");
  assert.deepEqual([await output(task), await all(ada.tasks.calls(task))], ["withdrawn: Stop", []]);
});

test("memories are set, deleted and given to the function, and one is added once its owner agrees", async () => {
  const key = thread(async (_, ctx) => {
    const known = ctx.memories.map(({ content }) => content).join();
    await ctx.call("remember", { name: "size", content: "M" });
    return known;
  });
  await cleo.memories.set("language", "Dutch");
  const waiting = await stop(cleo.threads.chat(key, "I wear M", { agent }));
  await cleo.memories.delete("language");
  assert.deepEqual(await all(cleo.memories.list()), []);
  await cleo.reviews.decide(waiting.approvals[0] ?? assert.fail(), { decision: "approve" });
  assert.deepEqual((await stop(cleo.threads.reply(key, waiting))).said, ["Dutch"]);
  assert.deepEqual(
    (await all(cleo.memories.list())).map(({ name }) => name),
    ["size"],
  );
});
