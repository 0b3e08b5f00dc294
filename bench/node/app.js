// The user's process under Leasehold's TypeScript SDK, which dials out: app.js GATE_PORT SLOTS, or app.js --definitions
import process from "node:process";
import { agent, connect, definitions, durable } from "leasehold";
import { serve } from "./json.js";
import { gateRoutes, plan } from "./plan.js";
import { payloadOf } from "./step.js";

async function planner(step) {
  const { action, state } = await plan(step);
  return { ...action, state };
}

async function run(input, ctx) {
  for (let step = 1; step <= input.steps; step++) await ctx.step("step", () => payloadOf(step));
  return "done";
}

const app = { name: "bench", agents: [agent({ name: "connected", planner }), durable({ name: "durable", run })] };

if (process.argv.includes("--definitions")) {
  process.stdout.write(JSON.stringify(definitions(app)));
} else {
  const [port, slots] = process.argv.slice(2);
  serve(port, (request, body) => gateRoutes[request.url](body));
  await connect({ ...app, slots: Number(slots) });
}
