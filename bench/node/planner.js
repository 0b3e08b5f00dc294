// The user's process under Leasehold, with the planner and its tools served over HTTP: planner.js PORT
import process from "node:process";
import { serve } from "./json.js";
import { gateRoutes, plan } from "./plan.js";
import { payloadOf } from "./step.js";

const writes = [];

const routes = {
  "/plan": plan,
  "/read": () => payloadOf(0),
  "/write": (_, request) => payloadOf(writes.push(request.headers["idempotency-key"])),
  "/writes": () => ({ received: writes.length, keys: new Set(writes).size }),
  ...gateRoutes,
};

serve(process.argv[2], (request, body) => routes[request.url.split("?")[0]](body, request));
