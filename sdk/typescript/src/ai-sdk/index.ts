/** Runs an agent of the AI SDK inside a durable function. Its own loop runs unchanged, and again on each replay. */

import * as ai from "ai";
import type { TurnInput } from "../conversation.js";
import { Branch } from "../durable/branch.js";
import type { Context } from "../durable/context.js";
import { asText, earlierTurns, remembered } from "./history.js";
import { type ModelOptions, recorded, resolve } from "./model.js";
import { Steering } from "./steering.js";
import { guardTools, offeredNames, pure } from "./tools.js";

export type { ModelOptions } from "./model.js";
export { gated, pure } from "./tools.js";

/** A `ToolLoopAgent`, whatever its tools and its output are. */
interface LoopAgent {
  readonly id: string | undefined;
  generate(options: never): PromiseLike<{ text: string }>;
}

/** The settings that this adapter reads or replaces. */
interface Settings {
  model: ai.LanguageModel;
  prompt?: string | ai.ModelMessage[];
  messages?: ai.ModelMessage[];
  tools?: ai.ToolSet;
  timeout?: number | { totalMs?: number; stepMs?: number };
  prepareStep?: (step: never) => Prepared | PromiseLike<Prepared>;
  prepareCall?: (call: Settings) => Settings | undefined | PromiseLike<Settings | undefined>;
}
type Prepared = { model?: ai.LanguageModel } | undefined;

/** Like `agent.generate`. `input` is a prompt, a turn's input, a list of messages, or the argument of `generate`. */
export async function run<Agent extends LoopAgent>(
  ctx: Context,
  agent: Agent,
  input: TurnInput | ai.ModelMessage[] | Parameters<Agent["generate"]>[0],
  options: ModelOptions = {},
): Promise<Awaited<ReturnType<Agent["generate"]>>> {
  const { settings } = agent as { settings?: Settings };
  if (!settings?.model) throw new TypeError("`run` takes a `ToolLoopAgent`");
  const { text, files } = input as Partial<Exclude<TurnInput, string>>;
  const given = text === undefined ? input : asText({ content: text, files });
  const call = typeof given === "string" || Array.isArray(given) ? { prompt: given } : (given as object);
  const { timeout = settings.timeout, ...rest } = call as Pick<Settings, "timeout">;
  const result = await fork(ctx, agent.id ?? "agent", (branch, isNested) => {
    const prepareCall = async (call: Settings) =>
      guard(branch, (await settings.prepareCall?.(call)) ?? call, options, isNested);
    const guarded = new ai.ToolLoopAgent({ ...settings, timeout, prepareCall } as never);
    return guarded.generate(rest as never);
  });
  return result as Awaited<ReturnType<Agent["generate"]>>;
}

/** Gives the AI SDK's own `generateText`, with its requests recorded and its tools gated. */
export function generateTextIn(ctx: Context, options: ModelOptions = {}): typeof ai.generateText {
  return async (settings) =>
    fork(ctx, "generateText", (branch, isNested) =>
      ai.generateText(guard(branch, settings, options, isNested) as unknown as typeof settings),
    );
}

/** Offers an agent as a tool of another. It takes a prompt and gives its text, and is recorded and gated too. */
export function subagent(
  agent: LoopAgent,
  { description, ...options }: ModelOptions & { description: string },
): ai.Tool<{ prompt: string }, string> {
  return pure({
    description,
    inputSchema: ai.jsonSchema({ type: "object", properties: { prompt: { type: "string" } }, required: ["prompt"] }),
    async execute({ prompt }: { prompt: string }) {
      const ctx = Branch.current()?.shared.ctx;
      if (!ctx) throw new TypeError("a subagent runs only under `run` or `generateTextIn` of leasehold/ai-sdk");
      return ((await run(ctx, agent, prompt, options)) as { text: string }).text;
    },
  });
}

/** A nested loop is one that runs in a tool of another. */
function fork<T>(ctx: Context, name: string, loop: (branch: Branch, isNested: boolean) => T): T {
  const branch = Branch.current();
  if (branch?.shared.ctx !== ctx) throw new TypeError("call this from the durable function that was given this `ctx`");
  return branch.fork(name, (inner) => loop(inner, branch.path !== undefined));
}

function guard(branch: Branch, settings: Settings, options: ModelOptions, isNested: boolean): Settings {
  const { ctx, run } = branch.shared;
  const { price, stream = !isNested && ctx.thread !== undefined } = options;
  const { timeout, tools, prepareStep } = settings;
  // A call may wait days for its approval, so a timeout covers each request to the model and nothing else.
  const timeoutMs = typeof timeout === "object" ? (timeout.stepMs ?? timeout.totalMs) : timeout;
  const loop = { branch, price, stream, timeoutMs, steering: new Steering(run.inbox, !isNested) };
  return {
    ...settings,
    ...withContext(ctx, settings, options, isNested),
    model: recorded(settings.model, loop),
    timeout: undefined,
    tools: tools && guardTools(branch, tools),
    async prepareStep(step: object) {
      // It is shown the model as it was given, so that what it gives back is never recorded twice.
      const prepared = await prepareStep?.({ ...step, model: resolve(settings.model) } as never);
      return prepared?.model ? { ...prepared, model: recorded(prepared.model, loop) } : prepared;
    },
  };
}

/** Whoever passes a list of messages may have put the history there already. */
function withContext(ctx: Context, { prompt, messages, tools }: Settings, options: ModelOptions, isNested: boolean) {
  const { history = !isNested && typeof prompt === "string", memories = !isNested } = options;
  const before = [
    ...(memories ? remembered(ctx.memories) : []),
    ...(history && ctx.thread ? earlierTurns(ctx.thread, offeredNames(tools)) : []),
  ];
  if (before.length === 0) return {};
  const own: ai.ModelMessage[] =
    typeof prompt === "string" ? [{ role: "user", content: prompt }] : (prompt ?? messages ?? []);
  // Some providers take system messages only at the start.
  const start = Math.max(
    own.findIndex(({ role }) => role !== "system"),
    0,
  );
  return { prompt: undefined, messages: own.toSpliced(start, 0, ...before) };
}
