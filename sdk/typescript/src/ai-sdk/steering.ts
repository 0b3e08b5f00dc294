/** Puts steering messages into one loop's requests to its model, each at the place where it was first heard. */

import type { LanguageModelMiddleware } from "ai";
import type { Inbox } from "../durable/inbox.js";
import { asText } from "./history.js";

type Prompt = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0]["params"]["prompt"];

export class Steering {
  readonly #inbox: Inbox;
  readonly #takes: boolean;
  readonly #heard: { at: number; from: number; to: number }[] = [];
  #count: number;

  /** A subagent does not take what it hears, so that the agent above it hears it too. */
  constructor(inbox: Inbox, takes: boolean) {
    this.#inbox = inbox;
    this.#takes = takes;
    this.#count = inbox.taken;
  }

  /** For a new request. `heard` is to be recorded with its reply, and then passed to `note`. */
  add(prompt: Prompt): { prompt: Prompt; heard: number | undefined } {
    const to = this.#inbox.released;
    const steered = [...prompt];
    for (const range of [...this.#heard, { at: prompt.length, from: this.#count, to }].reverse()) {
      // If `prepareStep` has dropped messages, the place may now be between a call and its result.
      let { at } = range;
      while (steered[at]?.role === "tool") at++;
      const said = this.#inbox.peek(range.from, range.to);
      steered.splice(
        at,
        0,
        ...said.map((message) => ({
          role: "user" as const,
          content: [{ type: "text" as const, text: asText(message) }],
        })),
      );
    }
    return { prompt: steered, heard: to > this.#count ? to : undefined };
  }

  note(prompt: Prompt, heard: number | undefined): void {
    if (heard === undefined) return;
    this.#heard.push({ at: prompt.length, from: this.#count, to: heard });
    if (this.#takes) this.#inbox.take(heard);
    else this.#inbox.show(this.#count, heard);
    this.#count = heard;
  }
}
