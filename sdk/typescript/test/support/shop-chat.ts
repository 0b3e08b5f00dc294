/** The agent that `shop.ts` adds when it is given a model. */

import { ToolLoopAgent } from "ai";
import { durable, tool } from "leasehold";
import { gated, run } from "leasehold/ai-sdk";
import { z } from "zod";
import { scriptedModel } from "./model.js";

export function chat(reach: (order: string, point: string) => Promise<string>) {
  const note = tool({
    name: "note",
    risk: "R2",
    approval: { auto: "true" },
    parameters: z.object({ text: z.string() }),
    run: ({ text }) => reach("chat", text),
  });
  const agent = new ToolLoopAgent({
    model: scriptedModel([[["note", { text: "a" }]], [["note", { text: "b" }]], "Done."], (turn) =>
      reach("chat", `model${turn}`),
    ),
    tools: { note: gated(note) },
  });
  return durable({
    name: "chat",
    tools: [note],
    retry: { initial: "10ms" },
    run: async (prompt: string, ctx) => (await run(ctx, agent, prompt)).text,
  });
}
