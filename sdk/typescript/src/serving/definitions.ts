/** Writes the definitions that point Leasehold at an app. */

import type { AgentDeclaration } from "./agent.js";
import { type App, contents, SECRET_VARIABLE } from "./app.js";
import { jsonSchema } from "./schema.js";
import type { ToolDeclaration } from "./tool.js";

/** Where a worker reads a secret. */
export type SecretReference = { env: string } | { file: string };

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
}

interface Endpoint {
  base: string;
  signing_secret: SecretReference;
}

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

/** Pass the result to `client.apply`, or save it as JSON for `leasehold apply`. It holds no secret. */
export function definitions(app: App, options: DefinitionOptions): Definitions {
  const { agents, tools } = contents(app);
  const endpoint = {
    base: new URL(options.url).href.replace(/\/+$/, ""),
    signing_secret: options.signingSecret ?? { env: SECRET_VARIABLE },
  };
  return {
    tools: Object.fromEntries([...tools].map(([name, tool]) => [name, defineTool(tool, endpoint)])),
    agents: Object.fromEntries([...agents].map(([name, agent]) => [name, defineAgent(agent, endpoint)])),
  };
}

const nameOf = (named: string | { name: string }) => (typeof named === "string" ? named : named.name);

function defineTool(tool: ToolDeclaration, { base, signing_secret }: Endpoint): object {
  const { name, parameters, run, lookup, compensate, ...settings } = tool;
  return {
    ...settings,
    parameters: parameters && jsonSchema(parameters, `\`parameters\` of the tool \`${name}\``),
    compensate: compensate && { ...compensate, tool: nameOf(compensate.tool) },
    ...(run && { http: { method: "POST", url: `${base}/tools/${name}`, body: ENVELOPE }, signing_secret }),
    lookup: lookup && {
      url: `${base}/lookups/${name}?key={idempotency_key}`,
      // A 200 alone could be any proxy's page.
      found: "response.status == 200 && response.body.found == true",
      result: "response.body.result",
    },
  };
}

function defineAgent(agent: AgentDeclaration, { base, signing_secret }: Endpoint): object {
  // `state` is the handler's business alone.
  const { name, input, output, state, planner, timeout, tools, spawns, ...settings } = agent;
  const reached =
    typeof planner === "function" ? { http: { url: `${base}/planners/${name}` }, signing_secret } : planner;
  return {
    ...settings,
    planner: { ...reached, timeout },
    input_schema: input && jsonSchema(input, `\`input\` of the agent \`${name}\``),
    output_schema: output && jsonSchema(output, `\`output\` of the agent \`${name}\``),
    tools: tools?.map(nameOf),
    spawns: spawns?.map(nameOf),
  };
}
