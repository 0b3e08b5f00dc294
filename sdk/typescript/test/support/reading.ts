/** Short ways to read lists, streams and open reviews. */

import assert from "node:assert/strict";
import type { Leasehold, Review, Task } from "leasehold";

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

/** Waits for the task to need a person, for exactly one thing. */
export async function openReview(client: Leasehold, task: Task): Promise<Review> {
  const { status, reason, output } = await client.tasks.wait(task);
  assert.equal(status, "in_review", JSON.stringify({ status, reason, output }));
  const [review, ...others] = await all(client.reviews.list({ task_id: task.id, status: "open" }));
  assert(review && others.length === 0);
  return review;
}
