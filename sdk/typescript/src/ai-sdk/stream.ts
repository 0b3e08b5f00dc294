/** Asks a model for a stream, and puts together the reply that it would have given in one piece. */

import type { LanguageModelMiddleware } from "ai";

export type Generated = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>>;
type Streamed = Awaited<ReturnType<NonNullable<LanguageModelMiddleware["wrapStream"]>>>;
type Words = Extract<Generated["content"][number], { type: "text" | "reasoning" }>;

/** `emit` gets the text, and never the reasoning. */
export async function collect({ stream }: Streamed, emit: (text: string) => void): Promise<Generated> {
  const reply: Pick<Generated, "content" | "warnings" | "response"> = { content: [], warnings: [] };
  const open = new Map<string, Words>();
  let ending: Pick<Generated, "finishReason" | "usage" | "providerMetadata"> | undefined;

  for await (const part of stream) {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = part.type.startsWith("text") ? "text" : "reasoning";
        const known = part.type.endsWith("start") ? undefined : open.get(type + part.id);
        const words: Words = known ?? { type, text: "" };
        if (!known) reply.content.push(words);
        open.set(type + part.id, words);
        // A provider's signature of its reasoning comes in this way.
        words.providerMetadata = part.providerMetadata ?? words.providerMetadata;
        if ("delta" in part) words.text += part.delta;
        if (part.type === "text-delta") emit(part.delta);
        break;
      }
      case "stream-start":
        reply.warnings = part.warnings;
        break;
      case "response-metadata":
        reply.response = { ...reply.response, ...part };
        break;
      case "finish":
        ending = { finishReason: part.finishReason, usage: part.usage, providerMetadata: part.providerMetadata };
        break;
      case "error":
        throw part.error instanceof Error ? part.error : new Error(`the model failed: ${JSON.stringify(part.error)}`);
      case "tool-input-start":
      case "tool-input-delta":
      case "tool-input-end":
      case "ping":
      case "raw":
        break;
      default:
        reply.content.push(part);
    }
  }
  if (!ending) throw new Error("the model's stream ended before its reply did");
  // The next request's words are joined to these.
  const has = (type: string) => reply.content.some((part) => part.type === type);
  if (has("text") && has("tool-call")) emit("\n\n");
  return { ...reply, ...ending };
}
