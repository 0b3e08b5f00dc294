/** Records each request to a model as a step. */

import { Buffer } from "node:buffer";
import { APICallError, gateway, type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Usage } from "../durable/actions.js";
import type { Branch } from "../durable/branch.js";
import { within } from "../serving/scope.js";
import type { Price } from "../serving/app.js";
import type { Steering } from "./steering.js";
import { collect, type Generated } from "./stream.js";

export interface ModelOptions {
  /** Without it the task's cost is unknown. A function gives the price of each model by its id. */
  price?: Price | ((modelId: string) => Price | undefined);
  /** Whether the thread's earlier turns go before the input. By default they do if the input is text. */
  history?: boolean;
  /** Whether the owner's memories go before the input. By default they do, except for a subagent. */
  memories?: boolean;
  /** Whether to `emit` the model's words as they come. By default it does in a thread, except for a subagent. */
  stream?: boolean;
}

/** What the requests of one loop share. */
export interface Loop extends Pick<ModelOptions, "price" | "stream"> {
  branch: Branch;
  steering: Steering;
  timeoutMs: number | undefined;
}

export function recorded(model: LanguageModel, { branch, steering, price, stream, timeoutMs }: Loop) {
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
          const { prompt, heard } = steering.add(params.prompt);
          const request = { ...params, prompt, abortSignal: AbortSignal.any(signals.flat()) };
          // Structured output is not for a person to read.
          const result =
            stream && params.responseFormat?.type !== "json"
              ? await collect(await model.doStream(request), (text) => {
                  ctx.emit(text);
                })
              : await model.doGenerate(request);
          run.count(usageOf(result, typeof price === "function" ? price(model.modelId) : price));
          return { ...store(result), heard };
        } catch (error) {
          // Asking again does not help with a wrong key or a bad request.
          if (APICallError.isInstance(error) && !error.isRetryable) run.crash(error);
          throw error;
        }
      };
      // The request holds fresh ids and times, so it gets no digest.
      const { heard, ...stored } = await within(branch, () => ctx.step("model", ask));
      steering.note(params.prompt, heard);
      return restore(stored);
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
function store({ request, response, content, ...rest }: Generated): object {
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
