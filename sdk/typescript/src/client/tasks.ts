/** Submitting, watching and steering tasks. */

import type { Accepted, Content, Delta } from "../conversation.js";
import { nameOf } from "../named.js";
import type {
  ActionOutcome,
  Call,
  Submission,
  Task,
  TaskAction,
  TaskActions,
  TaskEvent,
  TaskFilter,
} from "../resources.js";
import type { Agent } from "../serving/agent.js";
import type { Feedback, Transcript } from "../versions.js";
import { checkBody, checkOptions } from "./checks.js";
import { follow } from "./events.js";
import { backOff, type Paging, path, randomKey, type RequestOptions, type Transport } from "./transport.js";

/** Shorter than the minute after which many proxies drop a quiet request. */
const POLL_MS = 30_000;
/** The pause between looks at a gateway's task in review doubles this often, which makes it 1.6 s at most. */
const REVIEW_BACKOFFS = 4;
/** Few enough that one request changes them well within its timeout. */
const CHANGED_AT_ONCE = 500;

/** A task or its id. */
export type TaskRef<Output = unknown> = string | Task<Output>;

export interface KeyedOptions extends RequestOptions {
  /** Random by default, which covers the client's own retries. Give one to cover a restart of your process too. */
  idempotencyKey?: string;
}

export type SubmitOptions = KeyedOptions & Omit<Submission, "agent" | "input">;

export interface WaitOptions extends RequestOptions {
  /** Go on waiting while the task is `in_review`. */
  throughReviews?: boolean;
}

export interface StreamOptions extends RequestOptions {
  /** Start after the event with this `seq`. */
  after?: number;
}

export interface ActionOptions extends RequestOptions {
  /** Only count the tasks. */
  dryRun?: boolean;
}

export interface CompensateOptions extends RequestOptions {
  /** Start a new one, for the writes that the last left standing. It is not sent again after a lost reply. */
  again?: boolean;
}

export interface ForkOptions extends RequestOptions, Pick<Submission, "shadow"> {
  /** The first step to decide again. The last by default. */
  step?: number;
  /** Of the agent. The original's by default. */
  version?: number;
}

export interface TranscriptOptions extends RequestOptions {
  /** The last by default. */
  step?: number;
  /** Also give the request in the form of the model's own API. */
  raw?: boolean;
}

export function isFinal({ status }: Pick<Task, "status">): boolean {
  return status === "succeeded" || status === "failed" || status === "refused" || status === "cancelled";
}

export const idOf = (task: TaskRef): string => (typeof task === "string" ? task : task.id);

export class Tasks {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Resolves once the task is stored. However often it is retried, there is one task. */
  submit<Input = unknown, Output = unknown>(
    agent: string | Agent<Input, Output>,
    input?: NoInfer<Input>,
    { idempotencyKey = randomKey(), signal, ...rest }: SubmitOptions = {},
  ): Promise<Task<Output>> {
    const body = { ...rest, agent: nameOf(agent), input };
    return this.#transport.json("POST", "/v1/tasks", { body, idempotencyKey, signal });
  }

  /** Up to 1,000 tasks, stored all or none. */
  async submitBatch(tasks: Submission[], options: KeyedOptions = {}): Promise<Task[]> {
    checkOptions(options, ["idempotencyKey", "signal"]);
    const { idempotencyKey = randomKey(), signal } = options;
    const request = { body: { tasks }, idempotencyKey, signal };
    return (await this.#transport.json<{ items: Task[] }>("POST", "/v1/tasks/batch", request)).items;
  }

  async get<Output = unknown>(task: TaskRef<Output>, options?: RequestOptions): Promise<Task<Output>> {
    return this.#transport.json("GET", path`/v1/tasks/${idOf(task)}`, options);
  }

  /** Newest first. A filter that is unknown or empty throws a `TypeError`. */
  list(filter: TaskFilter & Paging = {}, options?: RequestOptions): AsyncGenerator<Task, void> {
    return this.#transport.items("/v1/tasks", filter, options);
  }

  /**
   * Resolves when the task is final or `in_review`, so look at its `status`.
   * To give up after a while, pass `signal: AbortSignal.timeout(ms)`. The task goes on.
   */
  async wait<Output = unknown>(
    task: TaskRef<Output>,
    { throughReviews, signal }: WaitOptions = {},
  ): Promise<Task<Output>> {
    const request = { query: { wait: `${POLL_MS}ms` }, timeoutMs: POLL_MS + this.#transport.timeoutMs, signal };
    for (let after = 0, looks = 0; ;) {
      const seen = await this.#transport.json<Task<Output>>("GET", path`/v1/tasks/${idOf(task)}`, request);
      if (isFinal(seen)) return seen;
      if (seen.status !== "in_review") continue;
      if (!throughReviews) return seen;
      // `wait` would return at once for as long as the review is open, whereas a stream lasts until the end.
      // A gateway's key cannot open one.
      if (seen.gateway) await backOff(Math.min(looks++, REVIEW_BACKOFFS), signal);
      else for await (const event of this.stream(task, { after, signal })) after = event.seq;
    }
  }

  /** Each event once and in order, live, until the task ends. It resumes by itself when a connection breaks. */
  stream(task: TaskRef, options?: StreamOptions & { deltas?: false }): AsyncGenerator<TaskEvent, void>;
  /** With `deltas`, the planner's words come too. */
  stream(task: TaskRef, options: StreamOptions & { deltas: boolean }): AsyncGenerator<TaskEvent | Delta, void>;
  stream(task: TaskRef, options: StreamOptions & { deltas?: boolean } = {}): AsyncGenerator<TaskEvent | Delta, void> {
    checkOptions(options, ["after", "deltas", "signal"]);
    const { after = 0, deltas, signal } = options;
    const request = { query: deltas ? { deltas } : {}, signal };
    const route = path`/v1/tasks/${idOf(task)}/events`;
    return follow(this.#transport, route, request, String(after), (event) => event as TaskEvent | Delta);
  }

  /** Withdraws the task's unsent writes, and its planner hears the message at its next step. It is delivered once. */
  async steer(task: TaskRef, content: Content, options: KeyedOptions = {}): Promise<Accepted<string | null>> {
    checkOptions(options, ["idempotencyKey", "signal"]);
    const { idempotencyKey = randomKey(), signal } = options;
    const request = { body: { content }, idempotencyKey, signal };
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/messages`, request);
  }

  /** Each call with its state, approval, key and receipt. */
  calls(task: TaskRef, options?: RequestOptions): AsyncGenerator<Call, void> {
    return this.#transport.items(path`/v1/tasks/${idOf(task)}/calls`, {}, options);
  }

  /** What the model was given at a step, and what it said. */
  async transcript(task: TaskRef, options: TranscriptOptions = {}): Promise<Transcript> {
    checkOptions(options, ["step", "raw", "signal"]);
    const { signal, ...query } = options;
    return this.#transport.json("GET", path`/v1/tasks/${idOf(task)}/transcript`, { query, signal });
  }

  /** Scores a task from 0 to 1. It replaces what the same user gave before. */
  async giveFeedback(
    task: TaskRef,
    body: { score: number; note?: string },
    options?: RequestOptions,
  ): Promise<Feedback> {
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/feedback`, { ...options, body, retry: true });
  }

  feedback(task: TaskRef, options?: RequestOptions): AsyncGenerator<Feedback, void> {
    return this.#transport.items(path`/v1/tasks/${idOf(task)}/feedback`, {}, options);
  }

  /** Delivered once. One that comes before the task waits for it is kept. */
  async signal<Output = unknown>(
    task: TaskRef<Output>,
    name: string,
    payload: unknown = null,
    { idempotencyKey = randomKey(), signal }: KeyedOptions = {},
  ): Promise<Task<Output>> {
    const request = { body: payload, idempotencyKey, signal };
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/signals/${name}`, request);
  }

  /** Ends the task and its descendants. One whose write has an unknown outcome stays open until that is found out. */
  cancel(task: TaskRef, options?: RequestOptions): Promise<Task> {
    return this.#act(task, "cancel", options);
  }

  pause(task: TaskRef, options?: RequestOptions): Promise<Task> {
    return this.#act(task, "pause", options);
  }

  resume(task: TaskRef, options?: RequestOptions): Promise<Task> {
    return this.#act(task, "resume", options);
  }

  /** Cancels, pauses or resumes every task that matches. Filters are checked as in `list`, and one is needed. */
  async actOn(action: TaskAction, filter: TaskFilter, options: ActionOptions = {}): Promise<ActionOutcome> {
    const route = "/v1/tasks/actions";
    checkOptions(options, ["dryRun", "signal"]);
    checkBody(route, { filter });
    if (!options.dryRun && Object.values({ ...filter }).every((value: unknown) => value == null)) {
      throw new TypeError(`pass a filter; to ${action} every task, pass the present time as \`before\``);
    }
    const body = { action, filter, dry_run: options.dryRun, limit: CHANGED_AT_ONCE, cursor: null as string | null };
    const total: Omit<ActionOutcome, "before"> = { matched: 0, changed: 0, skipped: 0, first_refusal: null };
    for (;;) {
      const { next_cursor, ...part } = await this.#transport.json<ActionOutcome & { next_cursor: string | null }>(
        "POST",
        route,
        { body, retry: true, signal: options.signal },
      );
      for (const count of ["matched", "changed", "skipped"] as const) total[count] += part[count];
      total.first_refusal ??= part.first_refusal;
      if (next_cursor === null) return { ...part, ...total };
      body.filter = { ...filter, before: part.before };
      body.cursor = next_cursor;
    }
  }

  /** Gives the task that undoes a final task's writes: the same one each time, unless you pass `again`. */
  async compensate(task: TaskRef, { again, signal }: CompensateOptions = {}): Promise<Task> {
    const request = { query: again ? { again } : {}, retry: !again, signal };
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/compensate`, request);
  }

  /** What the caller can do to the task and its open reviews now. */
  async actions(task: TaskRef, options?: RequestOptions): Promise<TaskActions> {
    return this.#transport.json("GET", path`/v1/tasks/${idOf(task)}/actions`, options);
  }

  /** Starts a new task from a step of a final one, by default its last. It is not sent again after a lost reply. */
  async fork<Output = unknown>(task: TaskRef<Output>, { signal, ...body }: ForkOptions = {}): Promise<Task<Output>> {
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/fork`, { body, signal });
  }

  async #act(task: TaskRef, verb: string, options?: RequestOptions): Promise<Task> {
    return this.#transport.json("POST", path`/v1/tasks/${idOf(task)}/${verb}`, { ...options, retry: true });
  }
}
