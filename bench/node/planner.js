// The user's process under Leasehold, with the planner and its tools: planner.js PORT
import { EventEmitter, once } from "node:events";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "./json.js";
import { payloadOf } from "./step.js";

const FINISH = { type: "finish", output: "done" };
const writes = [];

// A task's step number `input.hold_at` stays in flight until the harness opens the gate.
const gate = new EventEmitter();
const opened = once(gate, "open");
let arrivals = 0;

async function plan({ task: { input }, step, tools, observations }) {
  if (input.wait_ms) await sleep(input.wait_ms);
  if (step === input.hold_at) {
    arrivals += 1;
    gate.emit("arrival");
    await opened;
  }
  if (observations.some(({ status }) => status !== "succeeded")) {
    return { action: { type: "fail", reason: JSON.stringify(observations) } };
  }
  if (tools.length === 0) return { state: payloadOf(step), action: step < input.steps ? { type: "continue" } : FINISH };
  // It takes one more decision to see the last call's result.
  if (step > input.steps) return { action: FINISH };
  return {
    state: payloadOf(step),
    action: { type: "call_tools", calls: [{ tool: tools[0].name, arguments: { step } }] },
  };
}

const routes = {
  "/plan": plan,
  "/read": () => payloadOf(0),
  "/write": (_, request) => payloadOf(writes.push(request.headers["idempotency-key"])),
  "/writes": () => ({ received: writes.length, keys: new Set(writes).size }),
  "/gate/open": () => gate.emit("open"),
  "/gate/arrivals": async ({ at_least }) => {
    while (arrivals < at_least) await once(gate, "arrival");
    return arrivals;
  },
};

serve(process.argv[2], (request, body) => routes[request.url.split("?")[0]](body, request));
