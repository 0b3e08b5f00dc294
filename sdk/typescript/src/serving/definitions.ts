/** Writes the definitions that point Leasehold at an app. */

import { nameOf } from "../named.js";
import type { AgentDeclaration } from "./agent.js";
import { type App, contents, type GatewayOptions, type NamedApp, SECRET_VARIABLE } from "./app.js";
import { jsonSchema } from "./schema.js";
import type { SecretReference } from "./secret.js";
import type { ToolDeclaration } from "./tool.js";

export interface DefinitionOptions {
  /** Where the workers reach the handler, with any path that it is mounted under. */
  url: string | URL;
  /** By default `{ env: "LEASEHOLD_SIGNING_SECRET" }`. */
  signingSecret?: SecretReference;
}

/** The content of a definition file. */
export interface Definitions {
  tools: Record<string, object>;
  agents: Record<string, object>;
  models?: Record<string, object>;
  allowances?: Record<string, object>;
  channels?: Record<string, object>;
  gateways?: Record<string, object>;
}

/** The keys that tell a worker how to reach each kind of function. */
type Routes = Record<"planner" | "tool" | "lookup", (name: string) => object>;

/** The body of a request to a tool. */
export interface Envelope {
  call: { id: string; task_id: string; tool: string; idempotency_key: string | null };
  tenant: string;
  user: string;
  arguments: unknown;
}

// A signature covers the body but neither the path nor the headers, so all that a tool trusts goes in the body.
const ENVELOPE: Record<keyof Envelope, string> = {
  call: "${{ call }}",
  tenant: "${{ tenant }}",
  user: "${{ user }}",
  arguments: "${{ args }}",
};

/** Of an app that dials out. Pass them to `client.apply`, or save them as JSON for `leasehold apply`. */
export function definitions(app: NamedApp): Definitions;
/** Of an app that is served over HTTP. They hold no secret. */
export function definitions(app: App, options: DefinitionOptions): Definitions;
export function definitions(app: App & { name?: string }, options?: DefinitionOptions): Definitions {
  const { agents, tools } = contents(app);
  const routes = options ? httpRoutes(options) : appRoutes(app.name);
  return {
    tools: Object.fromEntries([...tools].map(([name, tool]) => [name, defineTool(tool, routes)])),
    agents: Object.fromEntries([...agents].map(([name, agent]) => [name, defineAgent(agent, routes)])),
    ...(app.models && { models: app.models }),
    ...(app.allowances && { allowances: app.allowances }),
    ...(app.channels && { channels: app.channels }),
    ...(app.gateways && { gateways: defineGateways(app.gateways) }),
  };
}

function appRoutes(app: string | undefined): Routes {
  if (!app) throw new TypeError("give the app a `name` to dial out under, or pass the `url` at which it is served");
  return { planner: () => ({ app }), tool: () => ({ app }), lookup: () => ({}) };
}

function httpRoutes({ url, signingSecret: signing_secret = { env: SECRET_VARIABLE } }: DefinitionOptions): Routes {
  const base = new URL(url).href.replace(/\/+$/, "");
  return {
    planner: (name) => ({ http: { url: `${base}/planners/${name}` }, signing_secret }),
    tool: (name) => ({ http: { method: "POST", url: `${base}/tools/${name}`, body: ENVELOPE }, signing_secret }),
    lookup: (name) => ({ url: `${base}/lookups/${name}?key={idempotency_key}` }),
  };
}

function defineGateways(gateways: Record<string, GatewayOptions>): Record<string, object> {
  const define = (it: GatewayOptions) => ({ ...it, tools: it.tools?.map(nameOf), agents: it.agents?.map(nameOf) });
  return Object.fromEntries(Object.entries(gateways).map(([name, gateway]) => [name, define(gateway)]));
}

function defineTool(tool: ToolDeclaration, routes: Routes): object {
  const { name, parameters, run, lookup, compensate, approval, ...settings } = tool;
  return {
    ...settings,
    parameters: parameters && jsonSchema(parameters, `\`parameters\` of the tool \`${name}\``),
    ...(approval && { approval: { ...approval, ignore_untrusted: approval.ignore_untrusted?.map(nameOf) } }),
    compensate: compensate && { ...compensate, tool: nameOf(compensate.tool) },
    ...(run && routes.tool(name)),
    lookup: lookup && {
      ...routes.lookup(name),
      // A 200 alone could be any proxy's page.
      found: "response.status == 200 && response.body.found == true",
      result: "response.body.result",
    },
  };
}

function defineAgent(agent: AgentDeclaration, routes: Routes): object {
  // `state` is the handler's business alone.
  const { name, input, output, state, planner, timeout, messages, shadow, tools, spawns, accept, ...settings } = agent;
  const reached = typeof planner === "function" ? routes.planner(name) : planner;
  return {
    ...settings,
    // An app that dials out always gets `message` observations.
    planner: { ...reached, timeout, ...(shadow && { shadow }), ...(messages && "http" in reached && { messages }) },
    input_schema: input && jsonSchema(input, `\`input\` of the agent \`${name}\``),
    output_schema: output && jsonSchema(output, `\`output\` of the agent \`${name}\``),
    tools: tools?.map(nameOf),
    spawns: spawns?.map(nameOf),
    accept: accept?.map((check) => (typeof check === "string" ? check : { ...check, call: nameOf(check.call) })),
  };
}
