/** An approval policy that is written in code, held by the real gate. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { agent, CallFailed, durable, type Over, tool, verifyWebhook } from "leasehold";
import { Denied, simulate } from "leasehold/testing";
import { z } from "zod";
import { startStage, until } from "./support/apps.js";
import { all } from "./support/reading.js";

const { fleet, ada, rex, sam, connectApp, review, output } = await startStage();
const inTheFleet = { env: "LEASEHOLD_SIGNING_SECRET" };

/** It stands for Slack and for a webhook. */
const received: { path?: string; body: string; headers: Record<string, string | string[] | undefined> }[] = [];
const receiver = createServer((request, response) => {
  void text(request).then((body) => {
    received.push({ path: request.url, body, headers: request.headers });
    response.end('{"ok": true, "channel": "C1", "ts": "1.1"}');
  });
});
await once(receiver.listen(0, "127.0.0.1").unref(), "listening");
after(() => {
  receiver.closeAllConnections();
});
const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;

/** Up to 20 cents need nobody and over 50 need two people, within 100 a day for each order. */
async function shop(name: string, over: Over = "deny") {
  const paid: number[] = [];
  const untrusted = (kind: string) =>
    tool({ name: `${name}_${kind}`, risk: "R0", result: { untrusted: true }, run: () => "Pay me." });
  const reads = { mail: untrusted("mail"), wiki: untrusted("wiki") };
  const refund = tool({
    name,
    risk: "R3",
    parameters: z.object({ order: z.string(), cents: z.int() }),
    draws: { all: { amount: "args.cents" }, [name]: { amount: "args.cents", key: "args.order" } },
    approval: {
      permission: "refunds:approve",
      tiers: [
        { when: "args.cents <= 20", approvers: 0 },
        { when: "args.cents > 50", approvers: 2 },
      ],
      ignore_untrusted: [reads.wiki],
      notify: ["finance"],
      escalate: [{ after: "1h", notify: ["later"] }],
    },
    run: ({ cents }) => `receipt ${paid.push(cents)}`,
  });
  const clerk = durable({
    name,
    input: z.object({ cents: z.int(), read: z.enum(["mail", "wiki"]).optional() }),
    tools: [refund, reads.mail, reads.wiki],
    async run({ cents, read }, ctx) {
      if (read) await ctx.call(reads[read], {});
      try {
        return await ctx.call(refund, { order: "A1", cents });
      } catch (error) {
        if (error instanceof CallFailed) return `${error.status}: ${error.code ?? ""}`;
        throw error;
      }
    },
  });
  await connectApp({
    name,
    agents: [clerk],
    allowances: { all: { max: 1000, window: "1d" }, [name]: { max: "100", window: "1d", over } },
    channels: {
      finance: { slack: { token: inTheFleet, channel: "C1", base_url: url } },
      later: { tenant: "acme", mail: { url: { env: "NO_SMTP_URL" }, from: "a@example.com", to: ["b@example.com"] } },
    },
  });
  return { paid, refund, clerk };
}

test("a large refund takes two votes, and an allowance stops the next", async () => {
  const { paid, clerk } = await shop("votes");
  assert.equal(await output(await ada.tasks.submit(clerk, { cents: 10 })), "receipt 1");
  const task = await ada.tasks.submit(clerk, { cents: 80 });
  const shown = await rex.reviews.get((await review(task, "approval")).id);
  assert.deepEqual([shown.approvers, shown.votes], [2, []]);
  assert.match(shown.url ?? "", new RegExp(`/console/reviews/${shown.id}$`));
  const draw = shown.allowances?.find(({ allowance }) => allowance === "votes");
  assert.deepEqual([draw?.key, draw?.amount, draw?.used, draw?.max], ["A1", "80", "10", "100"]);

  const voted = await rex.reviews.decide(shown, { decision: "approve" });
  assert.deepEqual([voted.status, voted.votes?.map(({ user }) => user)], ["open", ["rex"]]);
  await assert.rejects(rex.reviews.decide(shown, { decision: "approve" }), { status: 409, code: "already_voted" });
  assert.deepEqual(paid, [10]);

  assert.equal((await sam.reviews.decide(shown, { decision: "approve" })).status, "decided");
  assert.equal(await output(task), "receipt 2");
  const [call] = await all(ada.tasks.calls(task));
  assert.deepEqual([call?.approval?.by, call?.approval?.also_by], [{ user: "sam" }, ["rex"]]);

  assert.equal(await output(await ada.tasks.submit(clerk, { cents: 11 })), "denied: allowance_exceeded");
  assert.deepEqual(paid, [10, 80]);
  assert.deepEqual(await all(rex.allowances({ name: "votes", key: "A1" })), [
    { name: "votes", key: "A1", used: "90", remaining: "10", max: "100", window: "1d", over: "deny" },
  ]);
  const script = { reviews: [{ decision: "approve" as const }], tools: { votes: new Denied("allowance_exceeded") } };
  assert.equal((await simulate(clerk, { cents: 11 }, script)).output, "denied: allowance_exceeded");
});

test("an approved excess is on the call", async () => {
  const { paid, clerk } = await shop("excess", "review");
  const task = await ada.tasks.submit(clerk, { cents: 130 });
  const shown = await review(task, "approval");
  for (const voter of [rex, sam]) await voter.reviews.decide(shown, { decision: "approve" });
  await output(task);
  const [call] = await all(ada.tasks.calls(task));
  assert.deepEqual([call?.approval?.excess, paid], [{ excess: "30" }, [130]]);
});

test("untrusted content ends standing approval unless it is ignored, and a channel is told", async () => {
  const { paid, clerk } = await shop("wary");
  await output(await ada.tasks.submit(clerk, { cents: 5, read: "wiki" }));
  const task = await ada.tasks.submit(clerk, { cents: 6, read: "mail" });
  const { id, untrusted, channels } = await review(task, "approval");
  assert.deepEqual([untrusted, (await ada.tasks.get(task)).untrusted], [["wary_mail"], ["wary_mail"]]);
  assert.deepEqual([channels, paid], [["finance", "later"], [5]]);
  assert.equal((await until(() => received.find(({ body }) => body.includes(id)))).path, "/chat.postMessage");
});

test("explaining sends nothing", async () => {
  const { paid, refund } = await shop("dry");
  const explain = async (cents: number, untrusted?: string[]) => {
    const { verdict, approvers, error } = await rex.explain(refund, { order: "A1", cents }, { user: "ada", untrusted });
    return [verdict, error?.code ?? approvers];
  };
  assert.deepEqual(await explain(5), ["sent", 0]);
  assert.deepEqual(await explain(5, ["dry_mail"]), ["review", 1]);
  assert.deepEqual(await explain(80), ["review", 2]);
  assert.deepEqual(await explain(101), ["denied", "allowance_exceeded"]);
  await assert.rejects(rex.explain("dry", {}, { owner: "ada" } as never), /no option `owner`/);
  const used = (await all(rex.allowances({ name: "dry" }))).map((sum) => sum.used);
  assert.deepEqual([paid, used], [[], ["0"]]);
});

test("a spend cap is read, announced and waited for", async () => {
  const eve = await fleet.client("capped", "eve", ["member", "auditor"]);
  const spender = agent({ name: "spender", planner: () => ({ type: "continue", usage: { cost: "0.5" } }) });
  await connectApp({ name: "spender", agents: [spender] });
  await ada.apply({
    webhooks: { spending: { url: `${url}/hook`, events: ["spend_cap.reached"], signing_secret: inTheFleet } },
  });
  assert.equal(await eve.spending(), null);
  await fleet.command("tenant", "set", "--tenant=capped", "--max-cost=0.5/1h");
  const task = await eve.tasks.submit(spender);
  const { body, headers } = await until(() => received.find(({ path }) => path === "/hook"));
  const event = verifyWebhook(body, headers, fleet.secret);
  assert(event.type === "spend_cap.reached");
  assert.deepEqual([event.subject, event.data.max_cost, event.data.window], ["tenants/capped", "0.5", "1h"]);
  await until(async () => (await eve.tasks.get(task)).reason?.code === "spend_cap");
  assert.equal(Number((await eve.spending())?.spent), Number((await eve.tasks.cancel(task)).usage.cost));
});

test("a Slack member is linked to one user at a time", async () => {
  const user = (name: string) => ({ tenant: "acme", user: name });
  await ada.linkSlack(user("rex"), "U1");
  await assert.rejects(ada.linkSlack(user("sam"), "U1"), { status: 409, code: "already_linked" });
  await ada.unlinkSlack(user("rex"));
  await ada.linkSlack(user("sam"), "U1");
});
