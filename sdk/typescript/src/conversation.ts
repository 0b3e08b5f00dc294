/** Threads, messages and memories, as the HTTP API gives them. */

import type { FileRef, TaskEvent, TaskStatus, Time } from "./resources.js";

/** A message may have up to 20 files. */
export type Content = string | ({ type: "text"; text: string } | FileRef | { type: "file"; file: FileRef })[];

/** A message as the input of a turn, or as the answer to a question. It is text unless it has files. */
export type TurnInput = string | { text: string; files: FileRef[] };

/** What a message does while a turn is running or parked. */
export type IfBusy = "queue" | "steer" | "interrupt" | "reject";

export interface Message {
  id: string;
  role: "user" | "assistant";
  content: string;
  /** Those that a user attached, or that the turn's output names. It is absent if there are none. */
  files?: FileRef[];
  task_id: string;
  at: Time;
}

/** A message that has been stored. */
export interface Accepted<Cursor = string> {
  id: string;
  /** The task that it began, answers or steers. */
  task_id: string;
  /** Follow the thread's events from here to see all that comes of it. */
  cursor: Cursor;
}

export interface ThreadOutline {
  key: string;
  owner: string;
  agent: string;
  turns: number;
  created_at: Time;
  updated_at: Time;
}

export interface Thread extends ThreadOutline {
  /** The one that is running or parked. */
  turn: Turn | null;
  queued_turns: number;
  /** Follow its events from here to see that turn whole, and all later ones. */
  cursor: string;
}

export interface Turn {
  task_id: string;
  status: TaskStatus;
  /** The code of its reason, such as `question` or `approval`. */
  waiting_for: string | null;
  approvals: Approval[];
}

/** A call that waits for a person. A thread's token sees what it is about only if it may decide it. */
export interface Approval {
  review_id: string;
  call_id: string;
  can_decide: boolean;
  version: number;
  tool: string | null;
  arguments: unknown;
  impact: string | null;
  /** Why to look twice, if the task has read untrusted content. */
  caution?: string | null;
  plan_hash: string | null;
}

export interface ThreadToken {
  token: string;
  expires_at: Time;
}

export interface Memory {
  name: string;
  content: string;
  updated_at: Time;
}

/** The deltas since the last reset add up to the text so far. They are not stored, so they have no `seq`. */
export type Delta = { task_id: string; seq?: undefined } & (
  { type: "text.delta"; text: string } | { type: "text.reset" }
);

export interface ThreadEvent extends TaskEvent {
  task_id: string;
  /** Pass it as `cursor` to go on after this event. */
  cursor: string;
}
