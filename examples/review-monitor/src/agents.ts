/** A supervisor that hands each customer review to a child, and the child that drafts its reply. */

import { agent } from "leasehold";
import { z } from "zod";
import { draftReply, needsManager } from "./rules.js";
import { CustomerReview, type siteTools } from "./tools.js";

const Outcome = z.object({ posted: z.boolean(), detail: z.string() });
const Ids = z.array(z.string());

export function reviewMonitor({ listReviews, postReply }: ReturnType<typeof siteTools>) {
  const drafter = agent({
    name: "reply_drafter",
    description: "Drafts the reply to one customer review, and posts it once a person has approved.",
    input: CustomerReview,
    output: Outcome,
    tools: [postReply],
    budget: { max_steps: 3 },
    accept: ["!output.posted || calls.exists(c, c.tool == 'post_reply' && c.status == 'succeeded')"],
    planner({ task: { input: review }, observations }) {
      const [call] = postReply.observed(observations);
      if (!call) {
        return { type: "call_tools", calls: [postReply.call({ review: review.id, text: draftReply(review) })] };
      }
      // The reviewer may have reworded it, so report the call's text and not the draft.
      if (call.status === "succeeded") return { type: "finish", output: { posted: true, detail: call.arguments.text } };
      return { type: "finish", output: { posted: false, detail: call.note ?? call.error?.message ?? call.status } };
    },
  });

  return agent({
    name: "review_monitor",
    description: "Has each unanswered customer review replied to, and reports what came of it.",
    state: z.object({ delegated: Ids, for_manager: Ids }),
    output: z.object({ replies: z.array(Outcome.extend({ review: z.string() })), for_manager: Ids }),
    tools: [listReviews],
    spawns: [drafter],
    // The children's steps and calls come out of this.
    budget: { max_steps: 1000, deadline: "3d" },
    planner({ state, observations }) {
      if (state) {
        // Children are reported in the order in which they were spawned.
        const children = observations.filter((seen) => seen.type === "child");
        const replies = state.delegated.map((review, index) => {
          const child = children[index];
          if (child?.status === "succeeded") return { review, ...Outcome.parse(child.output) };
          return { review, posted: false, detail: child?.reason?.message ?? "its drafter did not start" };
        });
        return { type: "finish", output: { replies, for_manager: state.for_manager } };
      }

      const [listing] = listReviews.observed(observations);
      if (!listing) return { type: "call_tools", calls: [listReviews.call({})] };
      if (listing.status !== "succeeded") return { type: "fail", reason: listing.error?.message ?? listing.status };

      const routine = listing.result.filter((review) => !needsManager(review));
      const for_manager = listing.result.filter(needsManager).map(({ id }) => id);
      if (routine.length === 0) return { type: "finish", output: { replies: [], for_manager } };
      return {
        type: "spawn",
        children: routine.map((review) => drafter.child(review)),
        state: { delegated: routine.map(({ id }) => id), for_manager },
        summary: `${routine.length} to draft, ${for_manager.length} for a manager`,
      };
    },
  });
}
