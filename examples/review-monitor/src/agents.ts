/** A supervisor that hands each customer review to a child, and the child that drafts its reply. */

import { ChildFailed, durable } from "leasehold";
import { z } from "zod";
import { draftReply, needsManager } from "./rules.js";
import { CustomerReview, type siteTools } from "./tools.js";

const Outcome = z.object({ posted: z.boolean(), detail: z.string() });

export function reviewMonitor({ listReviews, postReply }: ReturnType<typeof siteTools>) {
  const drafter = durable({
    name: "reply_drafter",
    description: "Drafts the reply to one customer review, and posts it once a person has approved.",
    input: CustomerReview,
    output: Outcome,
    tools: [postReply],
    budget: { max_steps: 3 },
    accept: ["!output.posted || calls.exists(c, c.tool == 'post_reply' && c.status == 'succeeded')"],
    async run(review, ctx) {
      const text = await ctx.step("draft", draftReply, review);
      const call = await ctx.outcome(postReply, { review: review.id, text });
      // The reviewer may have reworded it, so report the call's text and not the draft.
      if (call.status === "succeeded") return { posted: true, detail: call.arguments.text };
      return { posted: false, detail: call.note ?? call.error?.message ?? call.status };
    },
  });

  return durable({
    name: "review_monitor",
    description: "Has each unanswered customer review replied to, and reports what came of it.",
    output: z.object({ replies: z.array(Outcome.extend({ review: z.string() })), for_manager: z.array(z.string()) }),
    tools: [listReviews],
    spawns: [drafter],
    // The children's steps and calls come out of this.
    budget: { max_steps: 1000, deadline: "3d" },
    async run(_, ctx) {
      const reviews = await ctx.call(listReviews, {});
      const routine = reviews.filter((review) => !needsManager(review));
      const for_manager = reviews.filter(needsManager).map(({ id }) => id);
      ctx.emit(`${routine.length} to draft, ${for_manager.length} for a manager`);

      async function reply(review: CustomerReview) {
        try {
          return { review: review.id, ...(await ctx.spawn(drafter, review)) };
        } catch (error) {
          if (error instanceof ChildFailed) return { review: review.id, posted: false, detail: error.message };
          throw error;
        }
      }
      return { replies: await Promise.all(routine.map(reply)), for_manager };
    },
  });
}
