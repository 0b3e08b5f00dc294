// A Leasehold app. Run it with `leasehold dev -- npx tsx app.ts`.

import { CallFailed, connect, durable, tool, ToolError } from "leasehold";
import { z } from "zod";

const PRICES = new Map([
  ["A1", 4200],
  ["A2", 1800],
]);

const getPrice = tool({
  name: "get_price",
  description: "What an order cost, in cents.",
  risk: "R0",
  parameters: z.object({ order: z.string() }),
  run({ order }) {
    const cents = PRICES.get(order);
    if (cents === undefined) throw new ToolError(`there is no order ${order}`);
    return cents;
  },
});

// R3 means that a second person must approve each call.
const refund = tool({
  name: "refund",
  description: "Pay back an order.",
  risk: "R3",
  approval: { permission: "refunds:approve" },
  parameters: z.object({ order: z.string(), cents: z.int() }),
  run({ order, cents }) {
    console.log(`Paying ${cents} cents for ${order}`);
    return `Paid back ${cents} cents for ${order}.`;
  },
});

// After a restart this runs again from the top, and each `ctx` call gives its recorded result.
const support = durable({
  name: "support",
  description: "Refunds an order, once a person has approved that.",
  input: z.object({ order: z.string() }),
  tools: [getPrice, refund],
  async run({ order }, ctx) {
    const cents = await ctx.call(getPrice, { order });
    try {
      return await ctx.call(refund, { order, cents });
    } catch (error) {
      if (error instanceof CallFailed) return `No refund: ${error.note ?? error.status}`;
      throw error;
    }
  },
});

await connect({ name: "shop", agents: [support] });
