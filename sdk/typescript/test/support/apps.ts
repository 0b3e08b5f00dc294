/** A fleet with two people, and ways to connect apps to it: in this process, or in one that can be killed. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connect, type ConnectOptions, Leasehold, type ReviewDecision, type TaskRef } from "leasehold";
import { startFleet } from "./fleet.js";
import { all } from "./reading.js";

/** Gives the first result that is not false or missing. The test's timeout bounds the wait. */
export async function until<T>(look: () => T | Promise<T>): Promise<Exclude<T, false | undefined>> {
  for (;;) {
    const found = await look();
    if (found) return found as Exclude<T, false | undefined>;
    await delay(20, undefined, { ref: false });
  }
}

export async function startStage(options?: Parameters<typeof startFleet>[0]) {
  const closers: (() => unknown)[] = [];
  // Before the fleet's own, so that apps drain while their workers are there.
  after(() => Promise.all(closers.map((close) => close())));
  const fleet = await startFleet(options);
  const [apiKey, rex, sam] = await Promise.all([
    fleet.createKey("acme", "ada", ["admin", "operator"]),
    fleet.client("acme", "rex", ["reviewer"], ["refunds:approve"]),
    fleet.client("acme", "sam", ["reviewer"], ["refunds:approve"]),
    fleet.worker.port,
  ]);
  const ada = new Leasehold({ url: fleet.url, apiKey });
  const errors: unknown[] = [];

  async function connectApp(app: ConnectOptions) {
    const quiet = { log: () => undefined, onError: (error: unknown) => errors.push(error), handleSignals: false };
    const connection = await connect({ url: fleet.url, apiKey, drainMs: 5000, ...quiet, ...app });
    closers.push(() => connection.close());
    return connection;
  }

  /** Runs `shop.ts`, and resolves once it is connected. */
  async function spawnShop(env: Record<string, string>) {
    const script = fileURLToPath(new URL("shop.ts", import.meta.url));
    const child = spawn(process.execPath, ["--import", "tsx", script], {
      env: { LEASEHOLD_URL: fleet.url, LEASEHOLD_API_KEY: apiKey, ...env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    fleet.adopt(child);
    const log: string[] = [];
    createInterface(child.stderr).on("line", (line) => log.push(line));
    await until(() => {
      assert.equal(child.exitCode, null, log.join("\n"));
      return log.includes("ready");
    });
    return Object.assign(child, { log });
  }

  async function review(task: TaskRef, kind: string) {
    const { id, status, reason } = await ada.tasks.wait(task);
    const [open] = await all(ada.reviews.list({ task_id: id, status: "open" }));
    assert.equal(open?.kind, kind, `the task is ${status}: ${reason?.message ?? ""}`);
    return open;
  }

  return {
    fleet,
    ada,
    rex,
    sam,
    apiKey,
    errors,
    connectApp,
    spawnShop,
    review,
    decide: async (task: TaskRef, decision: ReviewDecision) => {
      await rex.reviews.decide(await review(task, "approval"), decision);
      // Whoever revises a call may not approve it.
      if (decision.decision === "revise")
        await sam.reviews.decide(await review(task, "approval"), { decision: "approve" });
    },
    output: async <Output>(task: TaskRef<Output>) => {
      const { status, output, reason } = await ada.tasks.wait(task);
      assert.equal(status, "succeeded", reason?.message);
      return output;
    },
    events: async (task: TaskRef) => (await all(ada.tasks.stream(task))).map(({ type }) => type),
    connections: async (app: string) => (await ada.apps()).find(({ name }) => name === app)?.connections ?? [],
  };
}

/** Counts what `shop.ts` does, and can keep it waiting at any point. */
export async function startReceiver() {
  const seen: string[] = [];
  const holds = new EventEmitter();
  const server = createServer((request, response) => {
    const point = request.url?.slice(1) ?? "";
    seen.push(point);
    if (!holds.emit(point, () => response.end())) response.end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  after(() => {
    server.closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** What was done for this order. */
    of: (order: string) => seen.filter((point) => point.startsWith(`${order}/`)).map((point) => point.split("/")[1]),
    /** Resolves when the app next reaches this point, with a function that lets it go on. */
    hold: async (point: string) => ((await once(holds, point)) as [() => void])[0],
  };
}
