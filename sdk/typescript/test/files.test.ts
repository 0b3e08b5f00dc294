/** Files, masks and erasure, against the real binary. */

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { definitions, durable, type FileRef, Leasehold, tool } from "leasehold";
import { serve } from "leasehold/node";
import { simulate } from "leasehold/testing";
import { fileRef, turnInput } from "leasehold/zod";
import { z } from "zod";
import { startStage, until } from "./support/apps.js";
import { all } from "./support/reading.js";

const { fleet, ada, connectApp, output, review } = await startStage();
const backend = await fleet.client("acme", "backend", ["service"]);
const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
const read = async (file: FileRef | null, client = ada) => decode(await client.files.bytes(file ?? ""));

/** Each call gives a new function, which has to replay a task that the last one began. */
function copier(name: string) {
  const shout = tool({
    name: `${name}_shout`,
    risk: "R0",
    parameters: z.object({ file: fileRef }),
    run: async ({ file }, { files }) => files.upload(decode(await files.bytes(file)).toUpperCase(), { name: "loud" }),
  });
  return durable({
    name,
    input: fileRef,
    tools: [shout],
    async run(input, ctx) {
      const file = await ctx.step("copy", async () =>
        ctx.files.upload(await ctx.files.stream(input), { name: "copy" }),
      );
      await ctx.waitSignal("go");
      return { loud: await ctx.call(shout, { file }), steered: ctx.messages().map(({ files }) => files) };
    },
  });
}

test("bytes, a File and both kinds of stream come back as they went", async () => {
  const bytes = randomBytes(1_200_000);
  const [named, sha256] = [
    { name: "発票 1.pdf", media_type: "application/pdf" },
    createHash("sha256").update(bytes).digest("hex"),
  ];
  for (const file of [
    await ada.files.upload(bytes, named),
    await ada.files.upload(new File([bytes], named.name, { type: named.media_type })),
    await ada.files.upload(new Blob([bytes]).stream(), named),
    await ada.files.upload(Readable.from([bytes.subarray(0, 7), bytes.subarray(7)]), named),
  ]) {
    assert.deepEqual(await ada.files.info(file), { id: file.$file, ...named, size: bytes.length, sha256 });
    assert(bytes.equals(await ada.files.bytes(file)) && bytes.equals(await buffer(await ada.files.stream(file))));
  }
  await assert.rejects(ada.files.upload({ text: "a" } as never), /upload text, bytes, a Blob or a stream/);
});

test("an upload is sent again after a lost reply, unless it is a stream", async () => {
  let sent = 0;
  const losesFirst: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    if (sent++ === 0) throw new Error("lost");
    return response;
  };
  const client = new Leasehold({
    url: fleet.url,
    apiKey: await fleet.createKey("acme", "ben", ["member"]),
    fetch: losesFirst,
  });
  assert.equal(await read(await client.files.upload(new Blob(["whole"])), client), "whole");
  sent = 0;
  await assert.rejects(client.files.upload(Readable.from([Buffer.from("whole")])), { name: "ConnectionError" });
  assert.equal(sent, 1);
});

test("with an app's key, a step and a tool read and make files, and a replay makes none", async () => {
  const app = () => ({ name: "mill", agents: [copier("copier")] });
  await ada.apply(definitions(app()));
  const apiKey = await fleet.createAppKey("mill");
  const first = await connectApp({ ...app(), apiKey });
  const task = await ada.tasks.submit(copier("copier"), await ada.files.upload("quiet", { name: "given" }));
  await until(async () => (await ada.tasks.get(task)).status === "waiting");
  const extra = await ada.files.upload("more", { name: "extra" });
  await ada.tasks.steer(task, [extra]);
  await first.close();
  await connectApp({ ...app(), apiKey });
  await ada.tasks.signal(task, "go");
  const { loud = null, steered } = (await output(task)) ?? {};
  assert.deepEqual([await read(loud), steered], ["QUIET", [[extra]]]);
  assert.deepEqual(
    (await all(ada.files.list(task))).map(({ name }) => name),
    ["given", "copy", "extra", "loud"],
  );
});

test("an app that is served over HTTP reaches files as the task's owner", async () => {
  const agent = copier("served");
  const served = await serve(
    { agents: [agent] },
    { port: 0, secret: fleet.secret, client: (owner) => backend.actingFor(owner) },
  );
  after(() => served.close());
  await ada.apply(definitions({ agents: [agent] }, served));
  const task = await ada.tasks.submit(agent, await ada.files.upload("far"));
  await ada.tasks.signal(task, "go");
  assert.equal(await read((await output(task))?.loud ?? null), "FAR");
});

test("a thread's token sends files and gets one back, until its user is erased", async () => {
  const joiner = durable({
    name: "joiner",
    input: turnInput,
    async run({ text, files }, ctx) {
      const all = [...files, await ctx.askUser("And the other?", fileRef)];
      return ctx.step("join", async () =>
        ctx.files.upload(new Blob([text, ...(await Promise.all(all.map((file) => ctx.files.bytes(file))))])),
      );
    },
  });
  await connectApp({ name: "chat", agents: [joiner] });
  const cleo = { tenant: "acme", user: "cleo" };
  const { token } = await backend.actingFor(cleo).threads.createToken("t", { agent: joiner });
  const page = new Leasehold({ url: fleet.url, token });
  const [b, c] = [await page.files.upload("b"), await page.files.upload("c")];
  await all(page.threads.chat("t", [{ type: "text", text: "a" }, b]));
  const reply = (await all(page.threads.chat("t", [c]))).find((part) => part.type === "message");
  const joined = reply?.files?.[0] ?? null;
  assert.equal(await read(joined, page), "abc");
  assert.deepEqual(
    (await all(page.threads.messages("t"))).map(({ files }) => files),
    [[b], undefined, [c], [joined]],
  );

  const open = await backend.actingFor(cleo).threads.send("t", "again");
  await until(async () => (await ada.tasks.get(open.task_id)).reason?.code === "question");
  const { complete, remaining } = await ada.eraseUser(cleo);
  assert(!complete && remaining.some(({ id }) => id === open.task_id));
  assert.equal((await ada.eraseUser(cleo, { cancel: true })).complete, true);
  await assert.rejects(read(joined), { status: 404 });
});

test("masks hide an input and arguments from people, and a large result is kept whole", async () => {
  const dump = tool({
    name: "dump",
    risk: "R0",
    mask: ["pin"],
    parameters: z.object({ pin: z.string() }),
    result: { file: "large", max_bytes: 1024 },
    run: ({ pin }) => [pin.repeat(1000)],
  });
  const agent = durable({
    name: "masked",
    mask: ["pin"],
    tools: [dump],
    run: (input: { pin: string }, ctx) => ctx.call<unknown, { file: FileRef }>("dump", input),
  });
  await connectApp({ name: "vault", agents: [agent] });
  const task = await ada.tasks.submit(agent, { pin: "1234" });
  assert.deepEqual(JSON.parse(await read((await output(task))?.file ?? null)), ["1234".repeat(1000)]);
  assert.deepEqual([task.input, (await all(ada.tasks.calls(task)))[0]?.arguments], [{ pin: "***" }, { pin: "***" }]);
});

test("a file that is made outside a step makes a dead letter, and is not stored", async () => {
  const careless = durable({ name: "careless", run: (_, ctx) => ctx.files.upload("x").catch(() => "ignored") });
  await connectApp({ name: "careless", agents: [careless] });
  const task = await ada.tasks.submit(careless, null);
  assert.match(JSON.stringify(await review(task, "dead_letter")), /outside a step/);
  assert.deepEqual(await all(ada.files.list(task)), []);
});

test("simulate keeps files in memory, and its replays keep a steering message's files", async () => {
  const { files, output } = await simulate(
    copier("test"),
    { $file: "given" },
    {
      files: { given: "quiet" },
      messages: [{ content: "", files: [{ $file: "given" }] }],
      signals: { go: [null] },
      tools: { test_shout: ({ file }: { file: FileRef }) => file },
    },
  );
  assert.deepEqual([Object.keys(files), output?.steered], [[output?.loud.$file], [[{ $file: "given" }]]]);
  assert.equal(await Object.values(files)[0]?.text(), "quiet");
});
