/** What the HTTP API gives and takes, under the names that it uses. */

/** Such as `500ms`, `30s` or `7d`. */
export type Duration = string;
/** A decimal, such as `"0.50"`. */
export type Money = string;
/** RFC 3339. */
export type Time = string;

export type Risk = "R0" | "R1" | "R2" | "R3" | "R4";
export type Role = "member" | "reviewer" | "auditor" | "admin" | "operator" | "service";
export type FinalStatus = "succeeded" | "failed" | "refused" | "cancelled";
export type TaskStatus = "queued" | "running" | "waiting" | "in_review" | "paused" | FinalStatus;

export interface Reason {
  /** Such as `approval`, `callback` or `spend_cap`. A newer server may add codes. */
  code: string;
  message: string;
  /** When the wait ends at the latest. */
  until?: Time;
}

export interface Failure {
  code: string;
  message: string;
  retryable: boolean;
}

export interface Budget {
  max_steps?: number;
  max_tool_calls?: number;
  max_input_tokens?: number;
  max_output_tokens?: number;
  max_cost?: Money;
  deadline?: Duration;
  max_same_error?: number;
  max_repeats?: number;
  max_replans?: number;
}

export interface Usage {
  steps: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  /** Null when part of it is unknown, or nothing had a price. */
  cost: Money | null;
}

export interface Submission {
  agent: string;
  input?: unknown;
  priority?: number;
  run_at?: Time | Date;
  /** Can only lower the agent's. */
  budget?: Budget;
  concurrency_key?: string;
  labels?: Record<string, string>;
  /** Of the agent. By default the live one, or during a trial perhaps the candidate. */
  version?: number;
  /** Its reads are real, but it sends no write and asks nobody. */
  shadow?: boolean;
}

export interface Task<Output = unknown> {
  id: string;
  tenant: string;
  owner: string;
  agent: string;
  agent_version: number;
  status: TaskStatus;
  /** Set whenever the task waits or ended badly. */
  reason: Reason | null;
  version: number;
  step: number;
  input: unknown;
  /** Null until it has succeeded. */
  output: Output | null;
  usage: Usage;
  budget: Budget;
  queue: string;
  priority: number;
  labels: Record<string, string>;
  concurrency_key: string | null;
  parent_id: string | null;
  origin:
    | { type: "fork"; task_id: string; step: number }
    | { type: "compensation"; task_id: string }
    | { type: "schedule"; name: string; occurrence: Time }
    | null;
  compensation_id: string | null;
  erased: boolean;
  created_at: Time;
  finished_at: Time | null;
  /** The names of the signals that no step has taken, oldest first. */
  pending_signals?: string[];
  /** How many of its writes ended as `failed`, but may have happened. */
  unconfirmed_writes?: number;
  /** The untrusted tools whose results have reached it. */
  untrusted?: string[];
  /** The gateway that it was started through. */
  gateway?: string | null;
  /** It sends no write. */
  shadow?: boolean;
  /** The task whose input a shadow runs on. */
  shadow_of?: string | null;
}

export interface TaskFilter {
  status?: TaskStatus;
  agent?: string;
  /** Each is `name=value`, or only the name. A task must have them all. */
  label?: string | readonly string[];
  since?: Time | Date;
  before?: Time | Date;
  parent_id?: string;
  /** For an operator, who otherwise sees all tenants. */
  tenant?: string;
}

export type TaskAction = "cancel" | "pause" | "resume";

/** What an action did to the tasks that match a filter. A dry run counts only `matched`. */
export interface ActionOutcome {
  matched: number;
  changed: number;
  /** How many matched, but needed no change or had ended meanwhile. */
  skipped: number;
  first_refusal: string | null;
  /** Pass this as the filter `before` to leave out the tasks that have been submitted since. */
  before: Time;
}

export interface TaskEvent {
  /** From 1, without gaps. */
  seq: number;
  type: string;
  at: Time;
  data: Record<string, unknown>;
}

export type CallStatus =
  | "succeeded"
  | "partial"
  | "failed"
  | "invalid"
  | "denied"
  | "rejected"
  | "changes_requested"
  | "expired"
  | "cancelled";

export interface Call {
  id: string;
  step: number;
  position: number;
  tool: string;
  tool_version: number | null;
  risk: Risk | null;
  arguments: unknown;
  state:
    | "draft"
    | "awaiting_review"
    | "needs_changes"
    | "ready"
    | "running"
    | "reconciling"
    | "succeeded"
    | "failed"
    | "rejected"
    | "cancelled";
  version: number;
  revision: number;
  requested_by: string;
  revised_by: string | null;
  plan_hash: string | null;
  target: string | null;
  impact: string | null;
  approval: {
    /** Null under a standing approval. Of several voters, the last. */
    by: { user: string; via?: string } | null;
    /** Those who voted before. */
    also_by?: string[];
    /** How far they agreed that the call may go beyond each allowance. */
    excess?: Record<string, Money>;
    right: string;
    revision: number;
    plan_hash: string;
    at: Time;
    expires_at: Time;
    note: string | null;
  } | null;
  idempotency_key: string | null;
  attempts: number;
  waiting: Reason | null;
  /** How it ended, as the planner was told. */
  status: CallStatus | null;
  result: unknown;
  /** The result of a write that happened. */
  receipt: unknown;
  error: Failure | null;
  note: string | null;
  deduplicated: boolean;
  /** The status is `failed`, but the write may have happened. */
  unconfirmed?: boolean;
  /** Those of the reply that the tool's `result.headers` keeps, by their names in lower case. */
  headers?: Record<string, string>;
  /** What an MCP server said beside its structured result. */
  text?: string;
  proposed_at: Time;
  sent_at: Time | null;
  settled_at: Time | null;
}

export type ReviewKind =
  "approval" | "plan" | "question" | "unknown_outcome" | "limit" | "dead_letter" | "handoff" | "compensation";
export type ReviewStatus = "open" | "decided" | "expired" | "cancelled";

/** A person's decision on a review. */
export type ReviewDecision = { note?: string } & (
  | { decision: "approve" | "reject" | "request_changes" | "confirm_failed" | "fail" }
  | { decision: "revise"; arguments: unknown }
  | { decision: "answer"; answer: unknown }
  | { decision: "confirm_succeeded" | "resolve"; result?: unknown }
  | { decision: "retry"; upgrade?: boolean }
  | { decision: "resume"; budget?: Budget }
);
export type DecisionKind = ReviewDecision["decision"];

/** When a write was sent, under which key, and what was heard. */
export interface Sent {
  idempotency_key: string;
  first_at: Time;
  last_at: Time;
  last_error: Failure | null;
  lookup: string | null;
}

/** An earlier write that ended as `failed`, but may have happened. */
export interface UnconfirmedWrite {
  task_id: string;
  call_id: string;
  tool: string;
  /** Cut short if they are long, and null for a write that is known only by its business key. */
  arguments: unknown;
  /** Null once its task has been removed. */
  sent: Sent | null;
}

/** One person's agreement to send a call. */
export interface Vote {
  user: string;
  /** The service or the Slack user that acted for `user`. */
  via: string | null;
  plan_hash: string | null;
  note: string | null;
  at: Time;
}

/** What becomes of a call that would take an allowance's sum past its `max`. */
export type Over = "deny" | "review";

/** What a tenant has used of an allowance under one key, within the window. */
export interface Allowance {
  name: string;
  key: string | null;
  used: Money;
  remaining: Money;
  max: Money;
  window: Duration;
  over: Over;
}

export interface AllowanceFilter {
  name?: string;
  key?: string;
}

/** What a call would take from an allowance, beside what other writes have `used`. */
export interface AllowanceDraw extends Omit<Allowance, "name" | "remaining"> {
  allowance: string;
  amount: Money;
  /** The part of `amount` that lies beyond `max`. An approval covers no more. */
  excess: Money;
}

/** A tenant's spend cap, and what it has spent within the window. */
export interface Spending {
  tenant: string;
  max_cost: Money;
  window: Duration;
  spent: Money;
}

/** What the gate would do with a call, and why. */
export interface Explanation {
  verdict: "sent" | "review" | "handoff" | "denied" | "invalid";
  reasons: string[];
  /** What the planner would be told of a call that is `denied` or `invalid`. */
  error: Failure | null;
  approvers: number;
  permission: string | null;
  target: string | null;
  impact: string | null;
  allowances: AllowanceDraw[];
}

export type Control = TaskAction | "steer" | "fork" | "compensate" | "compensate_again" | "erase";

/** What the caller can do to a task now. */
export interface TaskActions {
  actions: Control[];
  /** Why not, for those that the caller might expect. */
  refused: Partial<Record<Control, string>>;
  /** The step of a failed task's last failed call, or else its last step. */
  fork_step: number;
  /** Last first. */
  writes: Undoing[];
  reviews: ReviewActions[];
}

/** A write of an ended task, and how far it has been undone. */
export interface Undoing {
  call_id: string;
  tool: string;
  /** The tool that undoes it. Null if that is left to a person, or to nobody. */
  by_tool: string | null;
  status: "stands" | "not_undoable" | "failed" | "unconfirmed" | "undone" | "resolved";
}

/** The decisions that the caller can take on an open review. */
export interface ReviewActions {
  id: string;
  decisions: DecisionKind[];
  /** Why the caller cannot take the first of the others. */
  refused: string | null;
  can_upgrade: boolean;
}

export interface Review {
  id: string;
  kind: ReviewKind;
  status: ReviewStatus;
  version: number;
  /** Null only for an undelivered event that is about no task. */
  task_id: string | null;
  tenant: string;
  owner: string;
  agent: string;
  reason: Reason;
  /** What may be decided. Empty once the review is closed. */
  decisions: DecisionKind[];
  opened_at: Time;
  expires_at: Time | null;
  call: {
    id: string;
    tool: string;
    arguments: unknown;
    risk: Risk;
    impact: string | null;
    revision: number;
    plan_hash: string | null;
    target: string | null;
    revised_by: string | null;
    /** Everyone who has revised the arguments. */
    revisers?: string[];
  } | null;
  /** `approval`: the arguments of the revision before. */
  previous_arguments?: unknown;
  question?: string;
  /** `question`: what the answer must fit. */
  schema?: unknown;
  plan?: unknown[];
  /** `dead_letter`: what could not be reached, such as `origin https://shop.example` or `model fast`. */
  destination?: string;
  /** `dead_letter`: the event that a webhook or a channel did not take. */
  delivery?: { id: string; webhook: string; event_id: string; type: string };
  /** `unknown_outcome`: what is known of the write. */
  sent?: Sent;
  /** `approval` and `unknown_outcome`: show these to whoever decides. */
  unconfirmed?: UnconfirmedWrite[];
  /** How many people other than its owner and revisers must agree, if a tier or an excess asks for that. */
  approvers?: number;
  /** What the call's tier asks of them, in place of the tool's `approval.permission`. */
  permission?: string;
  votes?: Vote[];
  allowances?: AllowanceDraw[];
  /** The untrusted tools whose results the task has read, and which may have prompted the call. */
  untrusted?: string[];
  /** Those that are told of it, at once or when it escalates. */
  channels?: string[];
  /** Its page in the console. */
  url?: string;
  budget?: Budget;
  usage?: Usage;
  decision: DecisionKind | null;
  decided_by: string | null;
  /** The service that acted for `decided_by`. */
  decided_via: string | null;
  note: string | null;
  closed_at: Time | null;
}

export interface ReviewFilter {
  status?: ReviewStatus;
  kind?: ReviewKind;
  task_id?: string;
  agent?: string;
  /** A reason's `code`. */
  reason?: string;
  destination?: string;
  /** Those that this user decided, or voted on. */
  decided_by?: string;
  /** Those that wait for the caller. */
  for?: "me";
  since?: Time | Date;
  before?: Time | Date;
  /** For an operator, who otherwise sees all tenants. */
  tenant?: string;
}

/** How a model, a planner, a tool's origin or an MCP server is doing. */
export interface Destination {
  kind: "model" | "planner" | "origin" | "mcp_server" | "tool";
  name: string;
  /** Set if only this tenant's requests are turned away. */
  tenant: string | null;
  status: "up" | "down" | "recovering";
  since: Time | null;
  /** The last failure, such as `HTTP 503`. */
  cause: string | null;
  next_probe_at: Time | null;
  /** How many tasks wait for it. */
  waiting: number;
}

/** Figures of one agent's tasks that were created in a period. */
export interface AgentStats {
  agent: string;
  tasks: number;
  ended: number;
  succeeded: number;
  completion_rate: number | null;
  calls: number;
  failed_calls: number;
  interventions: number;
  unsettled_writes: number;
  p50_seconds: number | null;
  p95_seconds: number | null;
  cost: Money | null;
  /** The part of `cost` that is of tasks without a parent. These add up to what was spent. */
  root_cost?: Money | null;
  /** There were so many tasks that the figures come from running totals. */
  approximate?: boolean;
}

export interface User {
  tenant: string;
  user: string;
  roles: Role[];
  permissions: string[];
  active: boolean;
}

/** What applying did to one definition. */
export interface Difference {
  kind: string;
  name: string;
  effect: "created" | "updated" | "unchanged" | "retired";
  version: number;
  /** The top-level keys that an update changes. */
  changed: string[];
  warnings?: string[];
}

export interface AppStatus {
  name: string;
  connections: AppConnection[];
  /** How many tasks wait for it to connect. */
  waiting: number;
}

export interface AppConnection {
  id: string;
  build: string | null;
  /** Which process it is. */
  name: string | null;
  worker: string;
  slots: number;
  running: number;
  connected_at: Time;
}

/** A file, as an input, a message, arguments, a result or an output names it. */
export interface FileRef {
  $file: string;
}

/** A file never changes. */
export interface FileInfo {
  id: string;
  name: string;
  media_type: string;
  /** In bytes. */
  size: number;
  /** In hex. */
  sha256: string;
}

/** What erasing a user did. */
export interface Erasure {
  /** Nothing of theirs is left. */
  complete: boolean;
  /** How many were erased. After a lost reply these can be too low. */
  tasks: number;
  threads: number;
  memories: number;
  /** What cannot be erased yet, up to 1,000. A thread's `id` is its key. */
  remaining: { kind: "task" | "thread" | "file"; id: string; reason: string }[];
}
