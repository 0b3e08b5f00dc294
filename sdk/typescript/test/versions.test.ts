/** Transcripts, shadows and canaries, and reads that confirm an output. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { type App, definitions, durable, modelAgent, tool } from "leasehold";
import { serve } from "leasehold/node";
import { z } from "zod";
import { startStage } from "./support/apps.js";
import { startProvider } from "./support/provider.js";
import { all } from "./support/reading.js";

const { fleet, ada, connectApp, output } = await startStage();

async function serveApp(app: App) {
  const served = await serve(app, { port: 0, secret: fleet.secret });
  after(() => served.close());
  return definitions(app, served);
}

test("a candidate runs as a shadow that reads but does not write, and is then promoted", async () => {
  const reads: (boolean | undefined)[] = [];
  const paid: number[] = [];
  const price = tool({ name: "price", risk: "R0", run: (_, { shadow }) => reads.push(shadow) });
  const pay = tool({
    name: "pay",
    risk: "R2",
    approval: { auto: "true" },
    parameters: z.object({ cents: z.int() }),
    run: ({ cents }) => paid.push(cents),
  });
  const clerk = (cents: number, shadow: boolean) =>
    durable({
      name: "clerk",
      shadow,
      tools: [price, pay],
      async run(_, ctx) {
        await ctx.call(price, {});
        const { error, at } = await ctx.outcome(pay, { cents });
        return [ctx.shadow, error?.code ?? "sent", Date.parse(at ?? "") > 0];
      },
    });
  await ada.apply(await serveApp({ agents: [clerk(5, false)] }));
  const live = await ada.tasks.submit("clerk");
  assert.deepEqual(await output(live), [false, "sent", true]);
  await assert.rejects(ada.tasks.submit("clerk", null, { shadow: true }), { code: "shadow_not_allowed" });

  const { agents } = await serveApp({ agents: [clerk(6, true)] });
  await ada.apply({ agents }, { canary: 0 });
  const [tried = ""] = (await ada.agents.try("clerk", { last: 1 })).tasks;
  assert.deepEqual(await output(tried), [true, "shadowed", true]);
  const { from, to, shadows } = await ada.agents.compare("clerk", { shadows: 1 });
  const [difference] = shadows.differences;
  assert.deepEqual([from, to, difference?.live.task_id], [1, 2, live.id]);
  assert.deepEqual(difference?.shadow.writes[0]?.arguments, { cents: 6 });
  const fork = await ada.tasks.fork(live, { step: 1, version: 2, shadow: true });
  assert.deepEqual([fork.agent_version, fork.shadow, fork.shadow_of], [2, true, live.id]);
  await output(fork);
  await output(await ada.tasks.submit("clerk", null, { version: 2, shadow: true }));
  assert.deepEqual([reads, paid], [[undefined, true, true, true], [5]]);

  assert.deepEqual(await ada.agents.promote("clerk"), { live: 2, candidate: null, percent: 0 });
  await output(await ada.tasks.submit("clerk"));
  assert.deepEqual(paid, [5, 6]);
});

test("a model's task has a transcript, a confirmed output, feedback and figures, and a trial is rolled back", async () => {
  const provider = await startProvider();
  const checked: string[] = [];
  const ticket = tool({
    name: "ticket",
    risk: "R0",
    parameters: z.object({ id: z.string() }),
    run: ({ id }) => ({ exists: checked.push(id) > 1 }),
  });
  const app = (instructions: string) => {
    const accept = [{ call: ticket, with: { id: "${{ output }}" }, rule: "result.exists" }];
    const agents = [modelAgent({ name: "desk", model: "scripted", instructions, accept })];
    return { name: "desk", agents, models: { scripted: provider.model } };
  };
  await connectApp(app("Be brief."));
  const task = await ada.tasks.submit("desk", "Open a ticket.");
  for (const id of ["T1", "T2"]) (await provider.next()).finish(id);
  assert.deepEqual([await output(task), checked], ["T2", ["T1", "T2"]]);

  const { messages, reply, request } = await ada.tasks.transcript(task, { step: 1, raw: true });
  assert.match(JSON.stringify(messages), /Be brief\..*Open a ticket\./);
  assert.deepEqual([reply?.content, request?.model], ["T1", "scripted"]);

  await ada.tasks.giveFeedback(task, { score: 0.5, note: "Slow." });
  assert.deepEqual(
    (await all(ada.tasks.feedback(task))).map(({ note }) => note),
    ["Slow."],
  );
  const [figures] = await ada.stats({ by: "version", agent: "desk" });
  assert.deepEqual([figures?.version, figures?.success.count, figures?.feedback.mean], [1, 1, 0.5]);

  await ada.apply(definitions(app("Be kind.")), { canary: 10 });
  const entry = (await all(ada.definitions.list())).find(({ name }) => name === "desk");
  assert.deepEqual(entry?.rollout, { live: 1, candidate: 2, percent: 10 });
  assert.match(JSON.stringify(await ada.definitions.get("agent", "desk", { version: 2 })), /Be kind\./);
  assert.deepEqual(await ada.agents.rollback("desk"), { live: 1, candidate: null, percent: 0 });
});
