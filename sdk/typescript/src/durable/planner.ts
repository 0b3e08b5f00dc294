/** Answers a task's steps from a durable function, and keeps its run for as long as the task stays in this process. */

import type { Decision, Step } from "../protocol.js";
import { PlannerError, WholeLogNeeded } from "../serving/agent.js";
import type { FileSource } from "../serving/files.js";
import { currentScope, loadScopes, within } from "../serving/scope.js";
import { RetryLater } from "../serving/tool.js";
import { type Context, createContext } from "./context.js";
import { isRefusal } from "./inbox.js";
import type { State } from "./record.js";
import { Run } from "./run.js";
import type { Listener } from "./speech.js";

const MAX_TASKS = 10_000;
/** Of the runs' inputs, threads and records, as JSON. */
const MAX_BYTES = 128 << 20;
const MAX_IDLE_MS = 15 * 60_000;

export type DurableFunction = (input: never, ctx: Context) => unknown;

interface Kept {
  code: DurableFunction;
  run: Run;
  /** The last request's step, and the token that it brought. */
  step: number;
  brought: string | undefined;
  /** How many observations it had. A step is asked again with more if a message overtook its decision. */
  observed: number;
  /** The answer to that request, unless the attempt failed. */
  decision?: Promise<Decision<unknown, State>>;
  /** That answer's token, once it is made. */
  issued?: string;
  bytes: number;
  usedAt: number;
}

/** By task, with the least recently used first. */
const kept = new Map<string, Kept>();
let keptBytes = 0;

/** `loadScopes` must have resolved. */
export function startRun(
  code: DurableFunction,
  step: Step<unknown, State>,
  files: FileSource | undefined,
  clock?: () => number,
): Run {
  const run = new Run(step, clock);
  const root = createContext(run, step, files);
  run.start(() => within(root, () => code(step.task.input as never, root.shared.ctx)));
  return run;
}

export async function plan(code: DurableFunction, step: Step<unknown, State>): Promise<Decision<unknown, State>> {
  await loadScopes();
  const { speak, files } = currentScope() ?? {};
  const { id } = step.task;
  const feedback = step.observations.find(isRefusal);
  if (feedback) {
    // The function would only ask for the same again.
    forget(id);
    const { code, message } = feedback.error;
    return { type: "fail", reason: `Leasehold refused what the function asked for or returned (${code}): ${message}` };
  }

  const brought = step.state?.token;
  let task = kept.get(id);
  const observed = step.observations.length;
  const isAskedAgain = task?.code === code && task.step === step.step && task.brought === brought;
  if (task && isAskedAgain && task.observed === observed) {
    if (task.decision) return repeat(task, task.decision, speak);
  } else if (task?.decision && isAskedAgain && task.issued === undefined) {
    // A replay must not start a step that is still running.
    await task.decision.catch(() => undefined);
    return plan(code, step);
  } else if (task?.code === code && task.step + 1 === step.step && brought && task.issued === brought) {
    task.run.observe(step);
  } else {
    if (step.log_start) throw new WholeLogNeeded();
    forget(id);
    const bytes = JSON.stringify(step.log).length + inputBytes(step.task.input) + inputBytes(step.thread);
    task = { code, run: startRun(code, step, files), step: step.step, brought, observed, bytes, usedAt: 0 };
    keptBytes += bytes;
  }
  Object.assign(task, { step: step.step, brought, observed, issued: undefined, usedAt: Date.now() });
  kept.delete(id);
  kept.set(id, task);
  task.run.speech.listen(speak);
  return (task.decision = decide(id, task));
}

/** Answers a repeated request as the first, and with the same words. */
async function repeat(task: Kept, decision: NonNullable<Kept["decision"]>, speak: Listener | undefined) {
  const isMade = task.issued !== undefined;
  if (!isMade) task.run.speech.listen(speak);
  const made = await decision;
  if (isMade && made.summary) speak?.(made.summary);
  return made;
}

async function decide(id: string, task: Kept): Promise<Decision<unknown, State>> {
  try {
    const decision = await task.run.decide();
    if (kept.get(id) !== task) return decision;
    task.issued = decision.state?.token;
    const bytes = JSON.stringify(decision.log_append).length;
    task.bytes += bytes;
    keptBytes += bytes;
    // If the last reply is lost, a replay gives the same one, unless that reply held the result of a step.
    const isFinal = decision.type === "finish" || decision.type === "fail";
    if (isFinal && !decision.log_append?.some((entry) => (entry as { kind: string }).kind === "step")) forget(id);
    return decision;
  } catch (error) {
    task.decision = undefined;
    const isPassing = error instanceof RetryLater || (error instanceof PlannerError && error.code === "step_error");
    if (kept.get(id) === task && (!isPassing || task.run.hasEnded)) forget(id);
    throw error;
  } finally {
    evict();
  }
}

function evict(): void {
  const stale = Date.now() - MAX_IDLE_MS;
  for (const [id, { decision, issued, usedAt }] of kept) {
    if (kept.size <= MAX_TASKS && keptBytes <= MAX_BYTES && usedAt > stale) return;
    const isDeciding = decision !== undefined && issued === undefined;
    if (!isDeciding) forget(id);
  }
}

function forget(id: string): void {
  const task = kept.get(id);
  if (!task) return;
  kept.delete(id);
  keptBytes -= task.bytes;
  task.run.abandon();
}

/** A schema's transform may have made something that is not JSON. */
function inputBytes(input: unknown): number {
  try {
    return JSON.stringify(input ?? null).length;
  } catch {
    return 0;
  }
}
