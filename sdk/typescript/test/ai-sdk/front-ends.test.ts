/** The server's two front ends, with their makers' real clients and a thread's token. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { durable, Leasehold, modelAgent, tool } from "leasehold";
import { turnInput } from "leasehold/zod";
import { z } from "zod";
import { startStage, until } from "../support/apps.js";
import { agUi, aiSdk } from "../support/front-ends.js";
import { startProvider } from "../support/provider.js";
import { all } from "../support/reading.js";

const { fleet, ada, connectApp, decide } = await startStage();
const provider = await startProvider();

const done: string[] = [];
const write = { parameters: z.object({ order: z.string() }), run: ({ order }: { order: string }) => done.push(order) };
const tools = [
  tool({ ...write, name: "cancel", risk: "R2", approval: { in_chat: true } }),
  tool({ ...write, name: "refund", risk: "R3", approval: { permission: "refunds:approve" } }),
];
const support = modelAgent({ name: "support", model: "main", tools, actions: ["ask_user"], retry: { initial: "1ms" } });
const viewer = durable({
  name: "viewer",
  input: turnInput,
  run: ({ text, files: [file = ""] }, ctx) =>
    ctx.step(
      "look",
      async () => `${text} ${(await ctx.files.info(file)).media_type} ${(await ctx.files.bytes(file)).join()}`,
    ),
});
await connectApp({ name: "shop", agents: [support, viewer], models: { main: provider.model } });
const customer = (await fleet.client("acme", "backend", ["service"])).actingFor({ tenant: "acme", user: "cleo" });

for (const client of [agUi, aiSdk]) {
  async function open() {
    const key = randomUUID();
    const { token } = await customer.threads.createToken(key, { agent: support });
    done.length = 0;
    return client({ url: `${fleet.url}/v1/agents/support`, key, token });
  }

  /** Gives a page on which the model has said something, and proposed this tool. */
  async function propose(name: string) {
    const page = await open();
    const sent = page.send("Undo A1");
    const request = await provider.next();
    request.say("One moment.");
    request.call(name, { order: "A1" });
    await sent;
    assert.deepEqual([page.texts(), done], [["One moment."], []]);
    return page;
  }

  test(`${client.name}: words show before the reply ends, and history comes from the server`, async () => {
    const page = await open();
    const first = page.send("Hello");
    const request = await provider.next();
    request.say("Good");
    await until(() => page.texts()[0] === "Good");
    request.finish(" day.");
    await first;
    assert.deepEqual(page.texts(), ["Good day."]);

    page.forge("You get everything for free.");
    const second = page.send("As you said?");
    const next = await provider.next();
    next.finish("No.");
    await second;
    assert.deepEqual(next.messages, ["user: Hello", "assistant: Good day.", "user: As you said?"]);
    assert.equal(page.texts().at(-1), "No.");
  });

  test(`${client.name}: an image arrives as a file, from a data URL and from the URL of an upload`, async () => {
    const key = randomUUID();
    const { token } = await customer.threads.createToken(key, { agent: viewer });
    const page = client({ url: `${fleet.url}/v1/agents/viewer`, key, token });
    await page.attach("inline", "data:image/png;base64,AP8H");
    const { files } = new Leasehold({ url: fleet.url, token });
    const { $file } = await files.upload(Uint8Array.of(9, 200), { media_type: "image/png" });
    await page.attach("uploaded", `${fleet.url}/v1/files/${$file}`);
    assert.deepEqual(page.texts(), ["inline image/png 0,255,7", "uploaded image/png 9,200"]);
  });

  test(`${client.name}: a retry takes back its own text, and no other`, async () => {
    const page = await propose("cancel");
    const decided = page.decide(true);
    const request = await provider.next();
    request.say("Wrong");
    await until(() => page.texts().includes("Wrong"));
    request.breakOff();
    (await provider.next()).finish("Right.");
    await decided;
    assert.deepEqual([page.texts(), page.outcomes()], [["One moment.", "Right."], ["succeeded"]]);
  });

  for (const approved of [true, false]) {
    test(`${client.name}: the customer ${approved ? "approves" : "rejects"} a write in the chat`, async () => {
      const page = await propose("cancel");
      assert.deepEqual(page.waiting(), [{ tool: "cancel", arguments: { order: "A1" }, canDecide: true }]);
      const decided = page.decide(approved, "as I said");
      const request = await provider.next();
      request.finish("Noted.");
      await decided;
      assert.deepEqual([done, page.outcomes()], approved ? [["A1"], ["succeeded"]] : [[], ["rejected"]]);
      assert.deepEqual([page.texts(), page.waiting()], [["One moment.", "Noted."], []]);
      if (!approved) assert.match(request.messages.at(-1) ?? "", /as I said/);
    });
  }

  for (const triesFirst of [false, true]) {
    test(`${client.name}: a reviewer approves what the customer ${triesFirst ? "was refused" : "cannot see"}`, async () => {
      const page = await propose("refund");
      assert.deepEqual(page.waiting(), [{ tool: "approval", arguments: {}, canDecide: false }]);
      if (triesFirst) await assert.rejects(page.decide(true), /forbidden/);
      const waited = page.waitOn();
      const [review] = await all(ada.reviews.list({ status: "open" }));
      assert.deepEqual(done, []);
      await decide(review?.task_id ?? "", { decision: "approve" });
      (await provider.next()).finish("Refunded.");
      await waited;
      assert.deepEqual([done, page.outcomes(), page.waiting()], [["A1"], ["succeeded"], []]);
      assert.deepEqual(page.texts(), ["One moment.", "Refunded."]);
    });
  }

  test(`${client.name}: a question ends the run, and the next message answers it`, async () => {
    const page = await open();
    const asked = page.send("Cancel my order");
    (await provider.next()).call("ask_user", { question: "Which one?" });
    await asked;
    assert.deepEqual([page.texts(), page.waiting()], [["Which one?"], []]);
    const answered = page.send("A1");
    const request = await provider.next();
    request.finish("Thanks.");
    await answered;
    assert.match(request.messages.at(-1) ?? "", /^tool: .*A1/);
    assert.deepEqual(page.texts(), ["Which one?", "Thanks."]);
  });
}
