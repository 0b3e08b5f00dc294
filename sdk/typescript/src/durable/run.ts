/**
 * One run of a durable function. It is given one result at a time, and runs until it waits again before it gets the
 * next. The log keeps that order, so parallel branches interleave in a replay as they did at first.
 */

import { randomUUID } from "node:crypto";
import { setImmediate, setTimeout as delay } from "node:timers/promises";
import type { Memory } from "../conversation.js";
import type { Action, Decision, SteeringMessage, Step } from "../protocol.js";
import { PlannerError } from "../serving/agent.js";
import { RetryLater, ToolError } from "../serving/tool.js";
import { addUsage, entriesOf, nextAction, ofKind, type Operation, type Request, type Usage } from "./actions.js";
import { RecordedFailure } from "./errors.js";
import { explain } from "./frames.js";
import { Inbox, isWithdrawn } from "./inbox.js";
import { roundTrip } from "./json.js";
import { type Awaited, describe, difference, type Entry, type Id, isImmediate, isNote, keyOf } from "./record.js";
import type { State } from "./record.js";
import { Speech } from "./speech.js";
import { nextTurn } from "./turns.js";

/** How long a replay waits for a branch that awaits something other than `ctx`, before it reports a mismatch. */
const PATIENCE_MS = 1000;

/** `shown` is how many messages the code had had when it asked. */
type Pending = Operation & { shown: number; resolve: (entry: Entry) => void; failure?: { error: unknown } };

export class Run {
  readonly inbox: Inbox;
  readonly speech = new Speech();
  readonly #counts = new Map<string, number>();
  readonly #pending = new Map<string, Pending>();
  /** The committed log, until it has been replayed. */
  #record: Entry[];
  #replayed = 0;
  /** The recorded values of `now` and its like that the code has not asked for yet. */
  readonly #immediates: Map<string, Entry>;
  /** New results that the code has not been given. */
  #results: Entry[] = [];
  #unsent: { entries: Entry[]; hasSteps?: boolean; usage?: Usage } = { entries: [] };
  #logLength: number;
  /** Of the latest request. */
  #told: Pick<Step, "tools" | "memories"> = { tools: [] };
  #pinnedMemories: Memory[] | undefined;
  #emitted = 0;
  readonly #emittedBefore: number;
  #ending: { output: unknown } | { error: unknown } | undefined;
  #hasSettled = false;
  #isAbandoned = false;
  #wake: (() => void) | undefined;

  /** `step` must hold the whole log. */
  constructor(
    step: Step<unknown, State>,
    readonly clock: () => number = Date.now,
  ) {
    if (step.step > 1 && typeof step.state?.token !== "string") {
      throw new PlannerError("replay_mismatch", "the task was begun by a planner that is not a durable function");
    }
    this.#record = step.log as Entry[];
    this.#logLength = step.log.length;
    this.#immediates = new Map(this.#record.filter(isImmediate).map((entry) => [keyOf(entry), entry]));
    this.#emittedBefore = step.state?.emitted ?? 0;
    this.#pinnedMemories = this.#record.find(({ kind }) => kind === "memories")?.value as Memory[] | undefined;
    this.inbox = new Inbox(this.#record);
    this.observe(step);
    if (step.step === 1) this.inbox.release();
  }

  start(run: () => unknown): void {
    (async () => roundTrip(await run()) ?? null)().then(
      (output) => {
        this.#ending ??= { output };
        this.#wake?.();
      },
      (error: unknown) => {
        this.crash(error);
      },
    );
  }

  /** Ends the run as if the function had thrown this, whatever it catches. */
  crash(error: unknown): void {
    this.#ending ??= { error };
    this.#wake?.();
  }

  /** Nothing that the function awaits is ever settled, so none of its code runs, not even a `finally` block. */
  abandon(): void {
    this.#isAbandoned = true;
    this.#wake?.();
  }

  identify(like: Omit<Id, "n">): Id {
    const key = keyOf({ ...like, n: 0 });
    const n = this.#counts.get(key) ?? 0;
    this.#counts.set(key, n + 1);
    return { ...like, n };
  }

  /** Nothing starts until the function has asked for all that it can. */
  request(id: Id, request: Request): Promise<Entry> {
    return new Promise((resolve) => {
      this.#pending.set(keyOf(id), { ...request, id, shown: this.inbox.shown, resolve });
      this.#wake?.();
    });
  }

  /** Gives the recorded value, or else makes one that the next decision records. */
  immediate<T>(id: Id, make: () => T): T {
    const recorded = this.#immediates.get(keyOf(id));
    if (this.#immediates.delete(keyOf(id))) return recorded?.value as T;
    const expected = this.#nextRecorded();
    if (expected) this.crash(new PlannerError("replay_mismatch", difference(this.#replayed, expected, id)));
    const value = make();
    this.#unsent.entries.push({ ...id, value });
    return value;
  }

  /** Finding none is not recorded, so that looking often costs nothing. */
  takeMessages(id: Id): SteeringMessage[] {
    const { inbox } = this;
    if (!this.#immediates.has(keyOf(id)) && inbox.released <= inbox.taken) return [];
    return inbox.take(this.immediate(id, () => inbox.released));
  }

  /** They are recorded when the code first reads them, since the user may change them while the task runs. */
  memories(): Memory[] {
    if (!this.#pinnedMemories && this.#told.memories) {
      this.#pinnedMemories = this.#told.memories;
      this.#unsent.entries.push({ kind: "memories", name: "", n: 0, value: this.#pinnedMemories });
    }
    return structuredClone(this.#pinnedMemories ?? []);
  }

  /** A step runs only when it is new, so what an attempt at one emits is new too. */
  emit(text: string, attempt: object | undefined): void {
    if (attempt || ++this.#emitted > this.#emittedBefore) this.speech.add(text, attempt);
  }

  count(usage: Usage): void {
    this.#unsent.usage = addUsage(this.#unsent.usage, usage);
  }

  /** Takes in what the last decision led to. */
  observe(step: Step<unknown, State>): void {
    this.#results = entriesOf(step.state ?? {}, step.observations);
    this.#told = { tools: step.tools, memories: step.memories };
    this.#unsent.entries.push(...this.inbox.receive(step));
  }

  /** After a `step_error` or a `RetryLater` from a step, calling this again runs that step again. */
  async decide(): Promise<Decision<unknown, State>> {
    // Each decision leaves the function waiting, so only one that has just started needs a turn.
    if (!this.#hasSettled) await nextTurn();
    this.#hasSettled = true;
    for (let entry; (entry = this.#nextRecorded());) await this.#deliver(entry, this.#replayed);
    this.#record = [];
    // Otherwise that waits until the code is back where it asked for those results.
    if (this.#results.length === 0) this.inbox.release();

    for (;;) {
      for (const entry of this.#results.splice(0)) {
        await this.#deliver(entry, this.#logLength + this.#unsent.entries.length, true);
      }
      this.#checkWanted();
      const pending = [...this.#pending.values()];
      const steps = ofKind(pending, "step");
      const action = this.#finalAction(pending);
      if (action) return this.#decision({ action });
      // Results are committed before another step starts, and before an error is reported.
      if (this.#unsent.hasSteps && (this.#ending || steps.length > 0)) {
        return this.#decision({ action: { type: "continue" } });
      }
      this.#checkBug();
      const withdrawn = this.inbox.withdraw(pending, this.#told.tools);
      if (steps.length > 0) await this.#runSteps(steps);
      else if (withdrawn.length > 0) this.#results = withdrawn;
      else if (pending.length > 0) return this.#decision(nextAction(pending, this.clock()));
      else await this.#activity();
    }
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  #nextRecorded(): Entry | undefined {
    for (let entry; (entry = this.#record[this.#replayed]); this.#replayed++) {
      if (isImmediate(entry) ? this.#immediates.has(keyOf(entry)) : !isNote(entry)) return entry;
    }
    return undefined;
  }

  /** Waits for the code to ask for this entry, hands it over, and lets the code run on. */
  async #deliver(entry: Entry, position: number, isNew = false): Promise<void> {
    const key = keyOf(entry);
    const isAsked = () => (isImmediate(entry) ? !this.#immediates.has(key) : this.#pending.has(key));
    for (let isActive = true; !isAsked(); isActive = await this.#activity(this.#pending.size > 0)) {
      this.#checkWanted();
      this.#checkBug();
      if (this.#ending || !isActive) {
        const waits = this.#ending ? [] : [...this.#pending.values()].map(({ id }) => id);
        const found = waits.find(({ name }) => name === entry.name) ?? waits.at(-1);
        throw new PlannerError("replay_mismatch", difference(position, entry, found));
      }
    }
    this.#checkWanted();
    if (isNew) {
      this.inbox.release();
      if (isWithdrawn(entry)) entry.messages = [this.#pending.get(key)?.shown ?? 0, this.inbox.released];
      this.#unsent.entries.push(entry);
    } else if (!isImmediate(entry)) this.#replayed++;
    // The code gets a copy, since it may change it before the entry is sent.
    this.#pending.get(key)?.resolve(isNew ? (roundTrip(entry) as Entry) : entry);
    this.#pending.delete(key);
    await nextTurn();
  }

  /** Waits until the code asks for something or ends. With a limit, it gives false if neither happened. */
  async #activity(isLimited = false): Promise<boolean> {
    const woken = new Promise<boolean>((resolve) => {
      this.#wake = () => {
        resolve(true);
      };
    });
    // The extra turn lets in what became ready while the event loop was blocked.
    const isActive = await (isLimited
      ? Promise.race([woken, delay(PATIENCE_MS).then(() => setImmediate(false))])
      : woken);
    await nextTurn();
    return isActive;
  }

  async #runSteps(steps: (Pending & Operation<"step">)[]): Promise<void> {
    const failed = steps.find(({ failure }) => failure);
    if (failed) {
      const cause = failed.failure?.error;
      for (const step of steps) step.failure = undefined;
      if (cause instanceof RetryLater) throw cause;
      throw new PlannerError("step_error", `${describe(failed.id)} threw ${explain(cause)}`, { cause });
    }
    const record = (entry: Entry) => {
      this.#results.push(entry);
      this.#unsent.hasSteps = true;
    };
    await Promise.all(
      steps.map(async (step) => {
        try {
          record({ ...step.id, value: await step.run() });
        } catch (error) {
          if (error instanceof ToolError) record({ ...step.id, error: error.message });
          else step.failure = { error };
        }
      }),
    );
  }

  #checkWanted(): void {
    if (this.#isAbandoned) throw new RetryLater("the task has moved on since this request");
  }

  #checkBug(): void {
    if (!this.#ending || "output" in this.#ending) return;
    const cause = this.#ending.error;
    if (cause instanceof PlannerError || cause instanceof RetryLater) throw cause;
    if (!(cause instanceof RecordedFailure)) throw new PlannerError("planner_error", explain(cause), { cause });
  }

  #finalAction(pending: Pending[]): Action | undefined {
    if (!this.#ending) return undefined;
    if ("error" in this.#ending) {
      const { error } = this.#ending;
      return error instanceof RecordedFailure ? { type: "fail", reason: explain(error) } : undefined;
    }
    const dropped = pending.find(({ kind }) => kind === "call" || kind === "step" || kind === "child");
    if (dropped)
      console.warn(`leasehold: a function returned without awaiting ${describe(dropped.id)}, so that never ran`);
    return { type: "finish", output: this.#ending.output };
  }

  #decision({ action, ...awaited }: { action: Action } & Awaited): Decision<unknown, State> {
    const { entries, usage } = this.#unsent;
    this.#unsent = { entries: [] };
    this.#logLength += entries.length;
    return {
      ...action,
      state: { token: randomUUID(), emitted: Math.max(this.#emitted, this.#emittedBefore), ...awaited },
      log_append: entries,
      log_from: this.#logLength,
      summary: this.speech.end() || undefined,
      usage,
    };
  }
}
