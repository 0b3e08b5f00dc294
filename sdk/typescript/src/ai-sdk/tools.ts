/** Sends a framework's tool calls through the gate, and refuses the tools that would go around it. */

import { type Tool as AiTool, jsonSchema as aiSchema, type ToolSet } from "ai";
import { Branch } from "../durable/branch.js";
import { CallDiffered } from "../durable/errors.js";
import { jsonSchema } from "../serving/schema.js";
import { within } from "../serving/scope.js";
import type { Tool } from "../serving/tool.js";

/** Keyed by `execute`, so that a copy with another description still counts, and one with another function does not. */
const gatedTools = new WeakMap<object, Tool | string>();
const PURE = Symbol("pure");

/**
 * Offers one of the app's tools to a model, or by its name one that is defined elsewhere. The durable function must
 * list it in its `tools` too.
 */
export function gated<Arguments = unknown>(tool: Tool<Arguments> | string): AiTool<Arguments, unknown> {
  const { name, description, parameters } =
    typeof tool === "string" ? { name: tool } : (tool.declaration as Tool["declaration"] & { description?: string });
  const execute = () => {
    const message = `\`${name}\` runs only under \`run\` or \`generateTextIn\` of leasehold/ai-sdk`;
    Branch.current()?.refuse(message);
    throw new TypeError(message);
  };
  gatedTools.set(execute, tool);
  // The gate validates the arguments, and a schema's transforms must run only once.
  const schema = parameters ? jsonSchema(parameters, `\`parameters\` of the tool \`${name}\``) : { type: "object" };
  return { description, inputSchema: aiSchema(schema), execute };
}

/**
 * Allows a tool that does not pass the gate. It must have no effect, and its function runs again on each replay. A
 * provider's own tool, such as a web search, is recorded with the model's reply.
 */
export function pure<T extends object>(tool: T): T {
  return { ...tool, [PURE]: true };
}

export function guardTools(branch: Branch, tools: ToolSet): ToolSet {
  const entries = Object.entries(tools);
  const bypassing = entries.filter(([, tool]) => bypasses(tool)).map(([name]) => `\`${name}\``);
  if (bypassing.length > 0) {
    const advice = "declare it with `tool` and offer it with `gated`, or wrap it in `pure` if it has no effect";
    branch.refuse(`${bypassing.join(", ")} would bypass the gate; ${advice}`);
  }
  return Object.fromEntries(entries.map(([name, tool]) => [name, bind(branch, tool)]));
}

/** The model's name for each gated tool, by Leasehold's. */
export function offeredNames(tools: ToolSet = {}): Map<string, string> {
  const names = new Map<string, string>();
  for (const [name, { execute }] of Object.entries(tools)) {
    const target = execute && gatedTools.get(execute);
    if (target) names.set(typeof target === "string" ? target : target.name, name);
  }
  return names;
}

/** A function tool without `execute` runs nothing. */
function bypasses(tool: ToolSet[string]): boolean {
  if (PURE in tool) return false;
  return tool.type === "provider" || (tool.execute !== undefined && !gatedTools.has(tool.execute));
}

function bind(branch: Branch, tool: ToolSet[string]): ToolSet[string] {
  const own = tool.execute as ((input: unknown, options: object) => unknown) | undefined;
  if (!own) return tool;
  const target = gatedTools.get(own);
  const execute = (input: unknown, options: { toolCallId: string }) =>
    target
      ? within(branch, () => call(branch, target, input))
      : branch.fork(options.toolCallId, () => own.call(tool, input, options));
  const offer = typeof target === "string" ? branch.shared.tools.find(({ name }) => name === target) : undefined;
  const described = offer && {
    description: tool.description ?? offer.description,
    inputSchema: aiSchema(offer.parameters),
  };
  return { ...tool, ...described, execute } as ToolSet[string];
}

/** The framework tells the model the message of a `CallFailed`, which holds the reviewer's note. */
async function call(branch: Branch, tool: Tool | string, input: unknown): Promise<unknown> {
  try {
    return await branch.shared.ctx.call(tool, input);
  } catch (error) {
    if (!(error instanceof CallDiffered)) throw error;
    // As an error, this would invite the model to make the write again.
    return { notice: error.message, arguments: error.arguments, result: error.result };
  }
}
