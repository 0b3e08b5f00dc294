/** What a durable function stores in a task's `log` and `state`. */

import type { FileRef } from "../resources.js";

/** These get their values at once. */
const IMMEDIATE = ["now", "uuid", "timer", "take"] as const;
/** These hold what the task was told. A replay reads them at its start, so their place does not count. */
const NOTES = ["message", "memories"] as const;

export type Kind =
  "step" | "call" | "sleep" | "signal" | "question" | "child" | (typeof IMMEDIATE | typeof NOTES)[number];

/** Identifies one use of `ctx` in every run of the function. */
export interface Id {
  kind: Kind;
  name: string;
  /** Of its arguments. */
  digest?: string;
  /** Set inside an adapter, whose parallel loops need not keep their order. */
  branch?: string;
  /** How many earlier uses were alike in all the rest. */
  n: number;
}

/** The log holds these in the order in which the function was given them. */
export interface Entry extends Id {
  value?: unknown;
  /** The message of a step's `ToolError`. */
  error?: string;
  /** The range of the task's messages that withdrew it. */
  messages?: [number, number];
  /** Of a message. */
  files?: FileRef[];
}

/** What a decision waits for. */
export interface Awaited {
  /** What its observations answer, in order. */
  awaits?: Id[];
  /** What is over if its sleep or its wait for a signal runs out. */
  expires?: Id;
}

export interface State extends Awaited {
  /** New in each decision, so it shows which decision was committed. */
  token: string;
  /** How often the function has called `emit`. */
  emitted: number;
}

export const keyOf = ({ kind, name, digest, branch, n }: Id): string => JSON.stringify([kind, name, digest, branch, n]);

export const isImmediate = ({ kind }: Id): boolean => IMMEDIATE.some((each) => each === kind);

export const isNote = ({ kind }: Id): boolean => NOTES.some((each) => each === kind);

export function describe({ kind, name }: Id): string {
  return {
    step: `the step \`${name}\``,
    call: `a call to \`${name}\``,
    sleep: `a sleep (${name})`,
    signal: `a wait for the signal \`${name}\``,
    question: `the question "${name}"`,
    child: `a child of \`${name}\``,
    now: "`ctx.now()`",
    uuid: "`ctx.uuid()`",
    timer: `a sleep or a timeout (${name})`,
    take: "`ctx.messages()`",
    message: "a message",
    memories: "`ctx.memories`",
  }[kind];
}

/** Says how the code differs from the record. `found` is what the code does instead, unless it has ended. */
export function difference(position: number, expected: Id, found: Id | undefined): string {
  const recorded = `entry ${position + 1} of the task's record is ${describe(expected)}`;
  if (!found) return `${recorded}, but the code now ends before it`;
  const isAlike = found.kind === expected.kind && found.name === expected.name && found.digest !== expected.digest;
  return `${recorded}, but the code now ${isAlike ? "gives it other arguments" : `asks for ${describe(found)}`}`;
}
