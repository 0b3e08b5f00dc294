// The planner's decisions, which are the same over HTTP and over a connection.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { payloadOf } from "./step.js";

const FINISH = { type: "finish", output: "done" };

// A task's step number `input.hold_at` stays in flight until the harness opens the gate.
const gate = new EventEmitter();
const opened = once(gate, "open");
let arrivals = 0;

export async function plan({ task: { id, input }, step, tools, observations }) {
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
    action: { type: "call_tools", calls: [{ tool: tools[0].name, arguments: { order: `${id}/${step}` } }] },
  };
}

export const gateRoutes = {
  "/gate/open": () => gate.emit("open"),
  "/gate/arrivals": async ({ at_least }) => {
    while (arrivals < at_least) await once(gate, "arrival");
    return arrivals;
  },
};
