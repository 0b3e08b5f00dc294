// The one client of every system: client.js PROTOCOL URL… It answers each line of JSON on stdin with one on stdout.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { arrive } from "./arrivals.js";
import { send } from "./json.js";
import { converse } from "./threads.js";

// What suits Restate best.
const SUBMITTING_AT_ONCE = 256;
const WAITING_AT_ONCE = 16;

const [protocol, ...urls] = process.argv.slice(2);
const headers = process.env.BENCH_KEY ? { authorization: `Bearer ${process.env.BENCH_KEY}` } : {};
const call = async (url, body) => JSON.parse(await send(url, headers, body));

const { submit, wait } = {
  // The apps around DBOS and LangGraph copy these two routes of Leasehold.
  tasks: {
    submit: async (url, task) => (await call(`${url}/v1/tasks`, task)).id,
    wait: async (url, id) => assert.equal((await call(`${url}/v1/tasks/${id}?wait=5m`)).status, "succeeded", id),
  },
  restate: {
    submit: async (url, task) => (await call(`${url}/${task.agent}/${randomUUID()}/run/send`, task.input)).invocationId,
    wait: async (url, id) => assert.equal(await call(`${url}/restate/invocation/${id}/attach`), "done", id),
  },
}[protocol];

/** Gives the results of `work(url, index)` for each index, which always meets the same URL. */
async function spread(count, atOnce, work) {
  const results = new Array(count);
  const indexes = results.keys();
  const take = async () => {
    for (const index of indexes) results[index] = await work(urls[index % urls.length], index);
  };
  await Promise.all(Array.from({ length: atOnce }, take));
  return results;
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const submitAll = (count, task) => spread(count, SUBMITTING_AT_ONCE, (url) => submit(url, task));
const waitForAll = (ids) => spread(ids.length, WAITING_AT_ONCE, (url, index) => wait(url, ids[index]));

let arrivals;

const commands = {
  submit: ({ count, task }) => submitAll(count, task),
  wait: ({ ids }) => waitForAll(ids),
  async together({ count, task }) {
    let ids;
    const ms = await timed(async () => {
      ids = await submitAll(count, task);
      await waitForAll(ids);
    });
    return { ids, ms };
  },
  async singly({ count, task }) {
    const ids = [];
    const ms = await spread(count, 1, async (url, index) => {
      // Lets the system fall idle, for a time that no polling loop can keep step with.
      await sleep(20 + Math.random() * 40);
      return timed(async () => {
        ids[index] = await submit(url, task);
        await wait(url, ids[index]);
      });
    });
    return { ids, ms };
  },
  async get({ count, path, headers }) {
    let text;
    const ms = await spread(count, 1, (url) => timed(async () => (text = await send(url + path, headers))));
    return { text, ms };
  },
  startArrivals({ count, per_second, reviewer }) {
    arrivals = arrive({ url: urls[0], owner: headers, reviewer }, count, per_second);
    return null;
  },
  awaitArrivals: () => arrivals,
  converse: ({ count, turns }) => converse(urls[0], headers, count, turns),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(await commands[request.command](request))}\n`);
}
