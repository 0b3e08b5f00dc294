/** What the agents can do on the review site. The tenant comes from the task, so no argument can name another. */

import { tool, ToolError } from "leasehold";
import { z } from "zod";

/** Few enough for the supervisor's budget. The rest wait for the next run. */
const REVIEWS_PER_RUN = 100;

export const CustomerReview = z.object({ id: z.string(), author: z.string(), stars: z.int(), text: z.string() });
export type CustomerReview = z.infer<typeof CustomerReview>;

const Reply = z.object({ id: z.string(), review: z.string(), text: z.string() });

export function siteTools(siteUrl: string) {
  async function ask(tenant: string, path: string, init?: RequestInit): Promise<unknown> {
    const response = await fetch(`${siteUrl}/${encodeURIComponent(tenant)}/${path}`, init);
    // The site did nothing. After any other error a reply may be up, and Leasehold looks before it goes on.
    if (response.status === 404) throw new ToolError(await response.text());
    if (!response.ok) throw new Error(`the review site answered ${response.status}`);
    return response.json();
  }

  const listReviews = tool({
    name: "list_reviews",
    description: "The customer reviews that have no reply yet.",
    risk: "R1",
    permission: "reviews:read",
    parameters: z.strictObject({}),
    result: { max_bytes: 1_000_000 },
    run: async (_, { tenant }) =>
      z
        .array(CustomerReview)
        .parse(await ask(tenant, "reviews"))
        .slice(0, REVIEWS_PER_RUN),
  });

  const postReply = tool({
    name: "post_reply",
    description: "Publish a reply under a customer review.",
    risk: "R3",
    permission: "replies:draft",
    parameters: z.strictObject({ review: z.string(), text: z.string().min(1).max(600) }),
    // Whatever a customer's text talks a drafter into, it can answer only the review that it was given.
    allow: "args.review == input.id",
    approval: { permission: "replies:approve", impact: "Replies in public: ${{ args.text }}" },
    // Two runs that overlap still post one reply.
    business_key: "args.review",
    run: async (reply, { tenant, idempotencyKey }) => {
      const body = JSON.stringify({ ...reply, key: idempotencyKey });
      return Reply.parse(await ask(tenant, "replies", { method: "POST", body }));
    },
    lookup: async ({ tenant, idempotencyKey }) =>
      z.array(Reply).parse(await ask(tenant, `replies?key=${encodeURIComponent(idempotencyKey)}`))[0],
  });

  return { listReviews, postReply };
}
