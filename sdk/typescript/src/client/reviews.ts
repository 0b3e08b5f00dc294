/** The review queue. */

import type { Approval } from "../conversation.js";
import type { Review, ReviewFilter, ReviewDecision } from "../resources.js";
import { type Paging, path, type RequestOptions, type Transport } from "./transport.js";

/** The parts of a review that tie a decision to what the person saw. */
export type ShownReview = Pick<Review, "id" | "version"> & { call?: { plan_hash: string | null } | null };

export class Reviews {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Oldest first. A filter that is unknown or empty throws a `TypeError`. */
  list(filter: ReviewFilter & Paging = {}, options?: RequestOptions): AsyncGenerator<Review, void> {
    return this.#transport.items("/v1/reviews", filter, options);
  }

  async get(id: string, options?: RequestOptions): Promise<Review> {
    return this.#transport.json("GET", path`/v1/reviews/${id}`, options);
  }

  /**
   * Decides the review exactly as it was shown: if it has changed or closed since, this fails with a 409.
   * It is not sent again after a lost reply, as a second try could not tell its own decision from another person's.
   * After a vote that is not the last, the review is still `open`. The same person's next gets `already_voted`.
   */
  async decide(review: ShownReview | Approval, decision: ReviewDecision, options?: RequestOptions): Promise<Review> {
    const [id, call] = "review_id" in review ? [review.review_id, review] : [review.id, review.call];
    const body = { ...decision, expected_version: review.version, plan_hash: call?.plan_hash };
    return this.#transport.json("POST", path`/v1/reviews/${id}/decision`, { ...options, body });
  }
}
