/** What the HTTP API says of versions, and of how well they do. */

import type { AgentStats, CallStatus, Reason, TaskStatus, Time } from "./resources.js";

/** Which of an agent's versions its new tasks run. */
export interface Rollout {
  live: number;
  candidate: number | null;
  /** Of new tasks, which the candidate runs. */
  percent: number;
}

export interface DefinitionEntry {
  kind: string;
  name: string;
  version: number;
  /** Of an agent. */
  rollout: Rollout | null;
}

export interface Definition extends DefinitionEntry {
  /** With its defaults filled in, and no secret's value. Null for a version that retired the name. */
  definition: Record<string, unknown> | null;
  versions: { version: number; applied_by: string; applied_at: Time; retired: boolean }[];
}

/** What a model was given at one step, and what it said, in the form of OpenAI's chat API. */
export interface Transcript {
  /** The step that made the request. */
  step: number;
  agent_version: number;
  model: string;
  /** False if the request could not be rebuilt exactly, as when something in it has since been erased. */
  exact: boolean;
  messages: Record<string, unknown>[];
  tools: Record<string, unknown>[];
  reply: Record<string, unknown> | null;
  /** When each result came, by its `tool_call_id`. */
  observed_at: Record<string, Time>;
  /** With `raw`: the request's body in the form of the model's own API. */
  request?: Record<string, unknown>;
}

export interface Feedback {
  user: string;
  /** From 0 for the worst to 1 for the best. */
  score: number;
  note: string | null;
  at: Time;
}

/** The true value lies between these, with 95% confidence. They are null without cases. */
interface Interval {
  low: number | null;
  high: number | null;
}

export interface Rate extends Interval {
  count: number;
  of: number;
  rate: number | null;
}

export interface Percentiles {
  count: number;
  p50: number;
  p95: number;
  p99: number;
}

export type Grouping = "version" | "model" | "user" | "tool";

/** Of one group of tasks. Of the first four keys, only the one that was grouped by is set. */
export interface Figures extends AgentStats {
  version: number | null;
  model: string | null;
  user: string | null;
  tool: string | null;
  /** Shadows are always a group of their own. */
  shadow: boolean;
  success: Rate;
  feedback: Interval & { count: number; mean: number | null };
  approved: Rate;
  revised: Rate;
  rejected: Rate;
  compensated: Rate;
  forked: Rate;
  unknown_outcomes: Rate;
  tool_failures: Rate;
  recovered: Rate;
  steps: Percentiles | null;
  queue_seconds: Percentiles | null;
  first_token_seconds: Percentiles | null;
  duration_seconds: Percentiles | null;
  /** Null if any task's cost is unknown. */
  cost_per_task: Percentiles | null;
}

/** The shadows that one request has started. */
export interface Trial {
  version: number;
  tasks: string[];
  already_shadowed: number;
  skipped: { task_id: string; reason: string }[];
}

/** What one task proposed, and how it ended. */
export interface Course {
  task_id: string;
  status: TaskStatus;
  reason: Reason | null;
  output: unknown;
  writes: { tool: string; arguments: unknown; status: CallStatus | null; revised: boolean }[];
}

export interface Comparison {
  agent: string;
  rollout: Rollout;
  from: number;
  to: number;
  /** One for each of the two versions that had tasks, and one more for each that had shadows. */
  figures: Figures[];
  /** Those that ran `to`. The ones that are `running` are in neither rate yet. */
  shadows: {
    running: number;
    same_writes: Rate;
    same_output: Rate;
    differences: { same_writes: boolean; same_output: boolean; live: Course; shadow: Course }[];
  };
}
