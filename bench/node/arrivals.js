// The client's side of `mix`: tasks that arrive at a steady rate, however slowly the earlier ones end.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "./json.js";
import { answerOf, callsOf, modelMsOf, now } from "./script.js";

const REVIEW_MS = 1000;

async function approve(url, reviewer, id) {
  await sleep(REVIEW_MS);
  const { items } = JSON.parse(await send(`${url}/v1/reviews?status=open&task_id=${id}`, reviewer));
  assert.equal(items.length, 1, id);
  const [review] = items;
  const decision = { decision: "approve", expected_version: review.version, plan_hash: review.call.plan_hash };
  await send(`${url}/v1/reviews/${review.id}/decision`, reviewer, decision);
}

/** Its time counts from when it was `due`, so a client that falls behind hides no delay. */
async function runTask({ url, owner, reviewer }, order, due) {
  const { id } = JSON.parse(await send(`${url}/v1/tasks`, owner, { agent: "support", input: `Settle order ${order}` }));
  const wait = async () => JSON.parse(await send(`${url}/v1/tasks/${id}?wait=5m`, owner));
  const calls = callsOf(order);
  const reviewed = calls.includes("refund");
  if (reviewed) {
    assert.equal((await wait()).status, "in_review", id);
    await approve(url, reviewer, id);
  }
  const { status, output } = await wait();
  const ms = now() - due;
  assert.deepEqual({ id, status, output }, { id, status: "succeeded", output: answerOf(order).join("") });
  return { ms, model_ms: modelMsOf(order), reviewed, writes: calls.filter((name) => name !== "read").length };
}

/** Gives what became of each task, in the order of their arrival. */
export async function arrive(api, count, perSecond) {
  const start = now();
  const tasks = [];
  for (let order = 0; order < count; order++) {
    const due = start + (1000 * order) / perSecond;
    await sleep(Math.max(0, due - now()));
    tasks.push(runTask(api, order, due));
  }
  return Promise.all(tasks);
}
