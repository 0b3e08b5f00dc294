/** Shows each draft at the terminal, and sends back what the person decides. */

import { createInterface } from "node:readline";
import { isFinal, type Leasehold, type ReviewDecision } from "leasehold";
import { CustomerReview } from "./tools.js";

export function approvalDesk(approver: Leasehold, approveAll: boolean) {
  const terminal = createInterface({ input: process.stdin, terminal: false });
  const lines = terminal[Symbol.asyncIterator]();

  async function ask(): Promise<ReviewDecision> {
    if (approveAll) return { decision: "approve" };
    console.log("  Post it? [y/N]");
    const line = await lines.next();
    if (!line.done && /^y(es)?$/i.test(line.value.trim())) return { decision: "approve" };
    return { decision: "reject", note: "rejected at the terminal" };
  }

  /** Stays with one drafter until it has ended. */
  async function attend(taskId: string): Promise<void> {
    for (let task; !isFinal((task = await approver.tasks.wait(taskId)));) {
      const { id, author, stars, text } = CustomerReview.parse(task.input);
      for await (const review of approver.reviews.list({ task_id: taskId, status: "open" })) {
        if (review.kind !== "approval") throw new Error(`review ${review.id} needs a look: ${review.reason.message}`);
        console.log(`\n${id} ${"★".repeat(stars)} ${author}: ${text}\n  ${review.call?.impact ?? ""}`);
        await approver.reviews.decide(review, await ask());
      }
    }
  }

  return { attend, close: terminal.close.bind(terminal) };
}
