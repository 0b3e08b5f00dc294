/** Records each request to a model as a step. */

import { Buffer } from "node:buffer";
import { APICallError, gateway, type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Usage } from "../durable/actions.js";
import type { Branch } from "../durable/branch.js";
import { within } from "../serving/scope.js";
import type { Price } from "../serving/app.js";

type Generated = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>>;

export interface ModelOptions {
  /** Without it the task's cost is unknown. A function gives the price of each model by its id. */
  price?: Price | ((modelId: string) => Price | undefined);
}

export function recorded(branch: Branch, model: LanguageModel, { price }: ModelOptions, timeoutMs: number | undefined) {
  const { ctx, run } = branch.shared;
  const middleware: LanguageModelMiddleware = {
    async wrapGenerate({ model, params }) {
      for (const [provider, settings] of Object.entries(params.providerOptions ?? {})) {
        if (settings.mcpServers)
          branch.refuse(`the tools of \`providerOptions.${provider}.mcpServers\` would bypass the gate`);
      }
      const ask = async () => {
        const signals = [params.abortSignal ?? [], timeoutMs === undefined ? [] : AbortSignal.timeout(timeoutMs)];
        try {
          const result = await model.doGenerate({ ...params, abortSignal: AbortSignal.any(signals.flat()) });
          run.count(usageOf(result, typeof price === "function" ? price(model.modelId) : price));
          return store(result);
        } catch (error) {
          // Asking again does not help with a wrong key or a bad request.
          if (APICallError.isInstance(error) && !error.isRetryable) run.crash(error);
          throw error;
        }
      };
      // The request holds fresh ids and times, so it gets no digest.
      return restore(await within(branch, () => ctx.step("model", ask)));
    },
  };
  return wrapLanguageModel({ model: resolve(model), middleware });
}

export function resolve(model: LanguageModel): Exclude<LanguageModel, string> {
  return typeof model === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(model) : model;
}

function usageOf({ usage: { inputTokens, outputTokens } }: Generated, price: Price | undefined): Usage {
  const { total: input, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  const output = outputTokens.total;
  const usage = { input_tokens: input, output_tokens: output };
  if (!price || input === undefined || output === undefined) return usage;
  const cost =
    Math.max(input - cacheRead - cacheWrite, 0) * Number(price.input) +
    cacheRead * Number(price.cached_input ?? price.input) +
    cacheWrite * Number(price.cache_write ?? price.input) +
    output * Number(price.output);
  return { ...usage, cost: (cost / 1e6).toFixed(12) };
}

/** Leaves out the request, which repeats the whole conversation, and the raw reply. */
function store({ request, response, content, ...rest }: Generated): unknown {
  const { id, modelId, timestamp = new Date() } = response ?? {};
  return { ...rest, content: content.map(withoutBytes), response: { id, modelId, timestamp } };
}

/** A file may be base64 wherever it may be bytes. */
function withoutBytes(part: object): object {
  if (!("data" in part) || typeof part.data !== "object" || !part.data) return part;
  const { data } = part;
  return { ...part, data: data instanceof Uint8Array ? Buffer.from(data).toString("base64") : withoutBytes(data) };
}

function restore(stored: unknown): Generated {
  const result = stored as Generated;
  if (result.response?.timestamp) result.response.timestamp = new Date(result.response.timestamp);
  for (const part of result.content) {
    if ("data" in part && part.data.type === "url") part.data.url = new URL(part.data.url);
  }
  return result;
}
