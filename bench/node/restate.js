// The user's process under Restate: restate.js PORT
import http2 from "node:http2";
import process from "node:process";
import { createEndpointHandler, workflow } from "@restatedev/restate-sdk";
import { payloadOf } from "./step.js";

async function run(context, input) {
  for (let step = 1; step <= input.steps; step++) await context.run("step", () => payloadOf(step));
  return "done";
}

const services = [workflow({ name: "plain", handlers: { run } })];
http2.createServer(createEndpointHandler({ services })).listen(Number(process.argv[2]), "127.0.0.1");
