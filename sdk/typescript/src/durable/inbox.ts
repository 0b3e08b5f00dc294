/** The messages that steer a task, and how far the function has got through them. */

import type { Observation, SteeringMessage, Step } from "../protocol.js";
import type { Operation } from "./actions.js";
import type { Entry } from "./record.js";

/** A planner that is served over HTTP gets a message as `feedback`, unless it has asked for more. */
export const isRefusal = (seen: Observation): seen is Extract<Observation, { type: "feedback" }> =>
  seen.type === "feedback" && seen.error.code !== "message";

const WITHDRAWN = { code: "withdrawn", message: "the user sent a message before this was done" };

/** A call as it ends when a message overtakes it. */
export const WITHDRAWN_CALL = {
  status: "cancelled",
  result: null,
  error: { ...WITHDRAWN, retryable: false },
  note: null,
  revised: false,
  deduplicated: false,
} as const;

export function isWithdrawn({ kind, value }: Entry): boolean {
  if (kind !== "call" && kind !== "child") return false;
  const { status, error, reason } = value as { status: string } & Partial<Record<string, { code: string } | null>>;
  return status === "cancelled" && (error ?? reason)?.code === WITHDRAWN.code;
}

/** Messages only ever come in order, so each count here stands for the first so many. */
export class Inbox {
  readonly #all: SteeringMessage[];
  /** Those that the code can get. A replay gets none beyond its record until it has caught up. */
  released = 0;
  /** Those that the code has had in any way. It may write only once it has had them all. */
  shown = 0;
  /** Those that `ctx.messages()` will not give again. */
  taken = 0;

  constructor(log: Entry[]) {
    this.#all = log
      .filter(({ kind }) => kind === "message")
      .map(({ name, value, files }) => ({ id: name, content: value as string, ...(files && { files }) }));
  }

  /** Gives the entries that record the new messages. */
  receive({ step, observations }: Step): Entry[] {
    const messages = observations.flatMap((seen, index): SteeringMessage[] => {
      if (seen.type === "message")
        return [{ id: seen.id, content: seen.content, ...(seen.files && { files: seen.files }) }];
      const isMessage = seen.type === "feedback" && seen.error.code === "message";
      return isMessage ? [{ id: `${step}-${index}`, content: seen.error.message }] : [];
    });
    this.#all.push(...messages);
    return messages.map(({ id, content, ...files }) => ({ kind: "message", name: id, n: 0, value: content, ...files }));
  }

  release(): void {
    this.released = this.#all.length;
  }

  peek(from: number, to: number): SteeringMessage[] {
    return structuredClone(this.#all.slice(from, to));
  }

  show(from: number, to: number): SteeringMessage[] {
    this.shown = Math.max(this.shown, to);
    return this.peek(from, to);
  }

  take(to: number): SteeringMessage[] {
    const messages = this.show(this.taken, to);
    this.taken = Math.max(this.taken, to);
    return messages;
  }

  /** Ends the writes that the code asked for before it had every message. A child may write too. */
  withdraw(pending: (Operation & { shown: number })[], tools: Step["tools"]): Entry[] {
    const isRead = (tool: string) => tools.some(({ name, risk }) => name === tool && (risk === "R0" || risk === "R1"));
    return pending.flatMap(({ kind, id, shown }): Entry[] => {
      if (shown >= this.released) return [];
      if (kind === "child") return [{ ...id, value: { task_id: "", status: "cancelled", reason: WITHDRAWN } }];
      return kind === "call" && !isRead(id.name) ? [{ ...id, value: { call_id: "", ...WITHDRAWN_CALL } }] : [];
    });
  }
}
