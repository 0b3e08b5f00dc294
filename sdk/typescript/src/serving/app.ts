/** Finds every agent and tool that an app reaches. */

import type { Duration, Money } from "../resources.js";
import type { Agent, AgentDeclaration } from "./agent.js";
import type { AllowanceOptions, ChannelOptions } from "./policy.js";
import type { SecretReference } from "./secret.js";
import type { Tool, ToolDeclaration } from "./tool.js";

/** What to serve. The tools and children that these refer to come along by themselves. */
export interface App {
  agents?: readonly Agent[];
  tools?: readonly Tool[];
  /** By name, with the keys that a model has in a definition file. */
  models?: Record<string, Model>;
  /** By name, for the `draws` of tools. */
  allowances?: Record<string, AllowanceOptions>;
  /** By name, for an approval's `notify` and `escalate`. */
  channels?: Record<string, ChannelOptions>;
  /** By name. */
  gateways?: Record<string, GatewayOptions>;
}

/** Offers tools and agents to callers whose own loop runs elsewhere. */
export interface GatewayOptions {
  /** MCP clients give it to their model as the server's instructions. */
  description?: string;
  tools?: readonly (Tool | string)[];
  agents?: readonly (Agent | string)[];
  /** How long an MCP call is held open before it is answered as pending. */
  wait?: Duration;
  /** For how long after a write has ended the same user's identical one gets the same task. */
  dedupe?: Duration;
  /** For how long an untrusted result counts against the standing approvals of the user who got it. */
  untrusted_for?: Duration;
  queue?: string;
  retention?: Duration;
}

/** An app that dials out. Its definitions refer to it by this name. */
export interface NamedApp extends App {
  name: string;
}

/** Of a million tokens. Cached ones cost as much as `input`, unless stated. */
export interface Price {
  input: Money;
  output: Money;
  cached_input?: Money;
  cache_write?: Money;
}

export interface Model {
  api: "openai-chat" | "openai-responses" | "anthropic";
  /** The provider's name for the model. */
  name: string;
  base_url?: string;
  api_key?: SecretReference;
  headers?: Record<string, string | SecretReference>;
  params?: Record<string, unknown>;
  context_tokens?: number;
  price?: Price;
  idle_timeout?: Duration;
  rate_limit?: string;
  max_concurrency?: number;
}

/** Where the app and the workers both find the signing secret, unless they are told otherwise. */
export const SECRET_VARIABLE = "LEASEHOLD_SIGNING_SECRET";

export interface Contents {
  agents: Map<string, AgentDeclaration>;
  tools: Map<string, ToolDeclaration>;
}

export function contents(app: App): Contents {
  const found: Contents = { agents: new Map(), tools: new Map() };
  const addTool = (tool: Tool | string | undefined) => {
    if (typeof tool === "object" && add(found.tools, "tool", tool.declaration)) {
      addTool(tool.declaration.compensate?.tool);
      tool.declaration.approval?.ignore_untrusted?.forEach(addTool);
    }
  };
  const addAgent = (agent: Agent | string) => {
    if (typeof agent === "object" && add(found.agents, "agent", agent.declaration)) {
      agent.declaration.tools?.forEach(addTool);
      for (const check of agent.declaration.accept ?? []) if (typeof check === "object") addTool(check.call);
      agent.declaration.spawns?.forEach(addAgent);
    }
  };
  app.agents?.forEach(addAgent);
  app.tools?.forEach(addTool);
  for (const gateway of Object.values(app.gateways ?? {})) {
    gateway.agents?.forEach(addAgent);
    gateway.tools?.forEach(addTool);
  }
  return found;
}

/** Says whether it was new. */
function add<T extends { name: string }>(known: Map<string, T>, kind: string, declaration: T): boolean {
  const { name } = declaration;
  if (known.get(name) === declaration) return false;
  if (known.has(name)) throw new TypeError(`two ${kind}s are named \`${name}\``);
  // The name goes into a URL before Leasehold gets to check it.
  if (!/^[A-Za-z0-9][\w.-]{0,127}$/.test(name)) {
    throw new TypeError(`the ${kind} name \`${name}\` is not up to 128 letters, digits and \`_.-\``);
  }
  known.set(name, declaration);
  return true;
}
