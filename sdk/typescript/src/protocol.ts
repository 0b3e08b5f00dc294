/** What a planner is told and what it may answer. */

import type { Memory, Message } from "./conversation.js";
import type { CallStatus, Duration, Failure, FileRef, FinalStatus, Money, Reason, Risk, Time } from "./resources.js";

/** Everything that a planner knows at one step. */
export interface Step<Input = unknown, State = unknown> {
  /** `shadow` is true if no write of the task will be sent, and otherwise absent. */
  task: { id: string; agent: string; tenant: string; user: string; input: Input; shadow?: boolean };
  /** Counts from 1. */
  step: number;
  /** The last `state` that the planner returned. */
  state: State | null;
  /** Every `log_append` so far, from `log_start` on. */
  log: unknown[];
  /** How many entries `log` leaves out at its start. It is absent unless the last decision had `log_from`. */
  log_start?: number;
  /** What has happened since the last decision. */
  observations: Observation[];
  /** The tools that the task's owner may use. */
  tools: { name: string; description: string; parameters: Record<string, unknown>; risk: Risk }[];
  remaining: { steps: number; tool_calls: number; input_tokens?: number; output_tokens?: number; cost?: Money };
  /** Only in a thread. Its lists are empty when `log_start` is above 0, so keep them as you keep the log. */
  thread?: ThreadHistory;
  /** Only for an agent with `memory`. They are read afresh for each step. */
  memories?: Memory[];
}

export interface ThreadHistory {
  key: string;
  /** Of the last 128 turns. The last is the one that began this turn. */
  messages: Message[];
  /** Those of the earlier turns. Arguments and results are cut at 16 KiB. */
  calls: PastCall[];
}

export type PastCall = CallObservation & { task_id: string; step: number };

/** What a user said to a running task. */
export interface SteeringMessage {
  id: string;
  content: string;
  /** It is absent if there are none. */
  files?: FileRef[];
}

interface Timed {
  /** When it happened. */
  at?: Time | null;
}

export type CallObservation<Arguments = unknown, Result = unknown> = Timed & {
  type: "call";
  call_id: string;
  ref: unknown;
  tool: string;
  /** The reviewer's, if `revised`. */
  arguments: Arguments;
  error: Failure | null;
  /** A reviewer's. */
  note: string | null;
  revised: boolean;
  deduplicated: boolean;
  /** The status is `failed`, but the write may have happened. */
  unconfirmed?: boolean;
  /** Those of the reply that the tool's `result.headers` keeps, by their names in lower case. */
  headers?: Record<string, string>;
  /** What an MCP server said beside its structured result. */
  text?: string;
} & ({ status: "succeeded"; result: Result } | { status: Exclude<CallStatus, "succeeded">; result: unknown });

export type Observation = CallObservation | (Timed & Notice);

type Notice =
  | { type: "answer"; answer: unknown }
  | { type: "plan"; status: "approved" | "rejected" | "changes_requested"; note: string | null }
  | { type: "signal"; name: string; payload: unknown; timed_out: boolean }
  | { type: "child"; task_id: string; status: FinalStatus; output: unknown; reason: Reason | null }
  | ({ type: "message" } & SteeringMessage)
  | { type: "feedback"; error: Failure };

export interface Proposal {
  tool: string;
  arguments?: unknown;
  /** Echoed in the call's observation. */
  ref?: unknown;
  /** Asks a person even for a read, or despite a standing approval. */
  require_approval?: boolean;
}

export interface Child {
  agent: string;
  input?: unknown;
}

export type Action<Output = unknown> =
  | { type: "call_tools"; calls: Proposal[] }
  | { type: "continue" }
  | { type: "ask_user"; question: string; schema?: Record<string, unknown> }
  | { type: "plan"; steps: unknown[] }
  | { type: "sleep"; duration: Duration }
  | { type: "sleep"; until: Time | Date }
  | { type: "wait_signal"; name: string; timeout?: Duration }
  | { type: "spawn"; children: Child[]; max_parallel?: number }
  | { type: "finish"; output: Output }
  | { type: "handoff" | "refuse"; reason: string }
  | { type: "fail"; reason: string; compensate?: boolean };

/** An action, and beside it whatever Leasehold is to remember. */
export type Decision<Output = unknown, State = unknown> = Action<Output> & {
  /** Replaces the last one. Left out, the last one stays. */
  state?: State;
  /** Each entry is stored once, so keep a transcript here. */
  log_append?: unknown[];
  /** The index of the first entry of the whole log that the next step is to be sent. */
  log_from?: number;
  /** A line for the task's events. */
  summary?: string;
  /** Counted against the budget. */
  usage?: { input_tokens?: number; output_tokens?: number; cost?: Money };
};
