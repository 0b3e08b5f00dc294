/** A scripted model, built on the AI SDK's own mock. */

import { simulateStreamingMiddleware, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Params = Parameters<MockLanguageModelV4["doGenerate"]>[0];
/** Text, or calls as pairs of a tool and its arguments. */
export type Turn = string | [string, object][];

/** The turn follows from the prompt, so a new process goes on where the last one stopped. */
export function scriptedModel(turns: Turn[], onRequest?: (turn: number, params: Params) => unknown) {
  const model: MockLanguageModelV4 = new MockLanguageModelV4({
    doStream: async (params) =>
      wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() }).doStream(params),
    async doGenerate(params) {
      const index = params.prompt.filter(({ role }) => role === "assistant").length;
      await onRequest?.(index, params);
      const turn = turns[index] ?? "the script has ended";
      return {
        content:
          typeof turn === "string"
            ? [{ type: "text", text: turn }]
            : turn.map(([toolName, args]) => ({
                type: "tool-call",
                toolCallId: crypto.randomUUID(),
                toolName,
                input: JSON.stringify(args),
              })),
        finishReason: { unified: typeof turn === "string" ? "stop" : "tool-calls", raw: undefined },
        usage: {
          inputTokens: { total: 1000, noCache: 600, cacheRead: 400, cacheWrite: undefined },
          outputTokens: { total: 100, text: 100, reasoning: undefined },
        },
        warnings: [],
      };
    },
  });
  return model;
}
