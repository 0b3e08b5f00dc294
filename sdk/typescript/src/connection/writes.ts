/** Keeps each write's reply until a worker acknowledges it, whatever becomes of the connection that it came on. */

import type { Answer } from "../serving/core.js";
import type { Link } from "./link.js";
import { replyLine } from "./messages.js";

export class Writes {
  /** By ticket. One that is still running has no answer yet. */
  readonly #writes = new Map<string, { answer?: Answer; link: Link }>();

  get size(): number {
    return this.#writes.size;
  }

  /** Whether a write that has ended is not acknowledged yet. */
  get hasReplies(): boolean {
    return [...this.#writes.values()].some(({ answer }) => answer);
  }

  begin(ticket: string, link: Link): void {
    this.#writes.set(ticket, { link });
  }

  end(ticket: string, link: Link, answer: Answer): void {
    this.#writes.set(ticket, { answer, link });
  }

  acknowledge(ticket: string): void {
    this.#writes.delete(ticket);
  }

  /** Sends the replies whose connections have ended on one of these. */
  offer(links: Iterable<Link>): void {
    const link = [...links].find(({ isOpen }) => isOpen);
    if (!link) return;
    for (const [ticket, write] of this.#writes) {
      if (!write.answer || write.link.isOpen) continue;
      write.link = link;
      link.send(replyLine(write.answer, { ticket }));
    }
  }
}
