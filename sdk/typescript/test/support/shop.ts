/** An app in a process of its own. It tells the receiver of all that it does, and waits for the reply. */

import { connect, durable, tool } from "leasehold";
import { z } from "zod";

const { RECEIVER = "", APP = "shop", DRAIN_MS = "30000" } = process.env;
const reach = async (order: string, point: string) => (await fetch(`${RECEIVER}/${order}/${point}`)).text();

const pay = tool({
  name: `${APP}_pay`,
  risk: "R2",
  approval: { auto: "!args.order.startsWith('big')" },
  parameters: z.object({ order: z.string() }),
  async run({ order }) {
    await reach(order, "pay");
    return "paid";
  },
});

const agents = [
  durable({
    name: APP,
    tools: [pay],
    retry: { initial: "10ms", max: "100ms" },
    async run(order: string, ctx) {
      await ctx.step("first", () => reach(order, "first"));
      await ctx.step("second", async () => {
        await reach(order, "second");
        // Longer than the watchdog waits, and without using the processor.
        if (order === "blocking") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 22_000);
      });
      const receipt = await ctx.call(pay, { order });
      await ctx.step("last", () => reach(order, "last"));
      return receipt;
    },
  }),
];

if (process.env.WITH_MODEL) agents.push((await import("./shop-chat.js")).chat(reach));
await connect({ name: APP, agents, drainMs: Number(DRAIN_MS) });
console.error("ready");
// Like a pool of database connections, this would keep the process alive.
setInterval(() => undefined, 60_000);
