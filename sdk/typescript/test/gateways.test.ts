/** Calls through a gateway, tools that call back, and OAuth secrets. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ApiError, callBack, ConnectionError, definitions, Leasehold, tool, WillCallBack } from "leasehold";
import { serve } from "leasehold/node";
import { z } from "zod";
import { startStage, until } from "./support/apps.js";
import { all } from "./support/reading.js";

const { fleet, ada, connectApp, decide, events } = await startStage();

test("a gateway's key waits through a review, and neither an abort nor a lost reply makes a second write", async () => {
  const paid: number[] = [];
  const pay = tool({
    name: "pay",
    risk: "R3",
    approval: { permission: "refunds:approve" },
    parameters: z.object({ cents: z.int() }),
    run: ({ cents }) => ({ receipt: paid.push(cents) }),
  });
  await connectApp({ name: "till", gateways: { till: { tools: [pay] } } });
  const { id, key } = await ada.createKey(await ada.me(), { gateway: "till" });
  let requests = 0;
  const losingTheFirst: typeof fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (++requests === 1) throw new Error("lost");
    return response;
  };
  const caller = new Leasehold({ url: fleet.url, apiKey: key, fetch: losingTheFirst });

  const pending = await caller.tasks.wait(await caller.gateways.start("till", pay, { cents: 5 }));
  assert.deepEqual([pending.status, pending.gateway, paid], ["in_review", "till", []]);
  assert.equal((await all(ada.tasks.list())).length, 1);
  await assert.rejects(caller.gateways.call("till", "pay", { cents: "all" }), { name: "TaskFailed" });

  const step = { idempotencyKey: "step-7" };
  const task = await caller.gateways.start("till", pay, { cents: 7 }, step);
  await caller.tasks.wait(task);
  const giveUp = new AbortController();
  const before = requests;
  const abandoned = caller.gateways.call("till", pay, { cents: 7 }, { ...step, signal: giveUp.signal });
  await until(() => requests > before + 2);
  giveUp.abort();
  await assert.rejects(abandoned, { name: "AbortError" });
  const ended = caller.gateways.call("till", pay, { cents: 7 }, step);
  await decide(task, { decision: "approve" });
  assert.deepEqual([(await ended).receipt, paid], [1, [7]]);

  await assert.rejects(caller.tasks.submit("gateway.till"), { status: 403 });
  await ada.revokeKey(id);
  await assert.rejects(caller.tasks.get(task), { status: 401 });
});

test("a served tool accepts a call and calls back, and accepting without `callback` is no success", async () => {
  const urls: (string | undefined)[] = [];
  const common = { risk: "R2", approval: { auto: "true" } } as const;
  const render = tool({
    ...common,
    name: "render",
    callback: { timeout: "1h", base_url: fleet.url },
    run(_, { callbackUrl }) {
      urls.push(callbackUrl);
      return new WillCallBack();
    },
  });
  const forgetful = tool({ ...common, name: "forgetful", run: () => new WillCallBack() });
  const app = { gateways: { studio: { tools: [render, forgetful] } } };
  const errors: unknown[] = [];
  const served = await serve(app, { port: 0, secret: fleet.secret, onError: (error) => errors.push(error) });
  after(() => served.close());
  await ada.apply(definitions(app, served));

  const task = await ada.gateways.start("studio", render);
  await until(async () => (await ada.tasks.get(task)).reason?.code === "callback");
  const [url = ""] = urls;
  assert.equal(await callBack(url, "7.mp4"), true);
  assert.equal(await callBack(url, null, { status: "failed" }), false);
  assert.deepEqual([(await ada.tasks.wait(task)).output, urls.length], ["7.mp4", 1]);
  assert((await events(task)).includes("call.called_back"));

  await assert.rejects(callBack(url.slice(0, -4), null, { status: "failed" }), (error) => error instanceof ApiError);
  const broken = { maxRetries: 0, fetch: () => Promise.reject(new Error("down")) };
  await assert.rejects(callBack(url, null, broken), (error) => {
    return error instanceof ConnectionError && !error.message.includes(url.slice(-16));
  });

  const unknown = await ada.tasks.wait(await ada.gateways.start("studio", forgetful));
  assert.equal(unknown.status, "in_review");
  assert.match(String(errors), /needs `callback`/);
});

test("an OAuth secret is a definition that the server takes", async () => {
  const oauth = { token_url: `${fleet.url}/token`, client_id: "shop", client_secret: { env: "SHOP_SECRET" } };
  const models = { signed_in: { api: "openai-chat", name: "any", api_key: { oauth } } } as const;
  const [applied] = await ada.apply(definitions({ name: "models", models }), { dryRun: true });
  assert.deepEqual([applied?.name, applied?.effect], ["signed_in", "created"]);
});
