/** Runs a durable function in a unit test, with no server. */

import { randomUUID } from "node:crypto";
import type { Durable } from "../durable/durable.js";
import { digest, type Recorded, roundTrip } from "../durable/json.js";
import { startRun } from "../durable/planner.js";
import type { State } from "../durable/record.js";
import type { CallObservation, Decision, Observation, Step } from "../protocol.js";
import { PlannerError } from "../serving/agent.js";
import { check } from "../serving/schema.js";
import { loadScopes } from "../serving/scope.js";
import { filesInMemory } from "./files.js";
import { historyOf } from "./thread.js";
import { type Script, World } from "./world.js";

export type { ScriptedThread } from "./thread.js";
export { Denied, type Script, type Scripted, type ScriptedReview } from "./world.js";

export interface Simulation<Output> {
  status: "succeeded" | "failed";
  /** Null unless it succeeded. */
  output: Recorded<Output> | null;
  /** Why it failed. */
  reason: string | null;
  /** Every call that was proposed, as the function was told of it. */
  calls: CallObservation[];
  emitted: string;
  /** The files that the function made, by their ids. */
  files: Record<string, File>;
  /** How many steps of the task's budget it took. */
  steps: number;
  /** The clock at the end. */
  now: Date;
}

/**
 * Replays the function from the top at each step, and once more at its end, so that code which is not deterministic
 * fails here. It rejects with whatever would make a dead letter or a retry, and when the script lacks something.
 */
export async function simulate<Input, Output>(
  agent: Durable<Input, Output>,
  input: NoInfer<Input>,
  script: Script = {},
): Promise<Simulation<Output>> {
  await loadScopes();
  const { declaration } = agent;
  const world = new World(declaration, script);
  const { tenant = "test", user = "test" } = script;
  const task = { id: randomUUID(), agent: agent.name, tenant, user, input: input ?? null };
  const maxSteps = declaration.budget?.max_steps ?? 100;
  const log: unknown[] = [];
  const { files, made } = filesInMemory(script.files);
  const facts = { ...world.facts(), thread: script.thread && historyOf(script.thread, task, new Date(world.now)) };

  async function decide(step: number, state: State | null, observations: Observation[]) {
    const remaining = { steps: maxSteps - step + 1, tool_calls: Number.MAX_SAFE_INTEGER };
    const request = roundTrip({ task, step, state, log, observations, remaining, ...facts }) as Step<unknown, State>;
    const parsed = await check(declaration.input, request.task.input);
    if (parsed.problem !== undefined) throw new TypeError(`the input does not fit: ${parsed.problem}`);
    request.task.input = parsed.value;
    const run = startRun(
      agent.run,
      request,
      () => files,
      () => world.now,
    );
    try {
      return roundTrip(await run.decide()) as Decision<unknown, State>;
    } catch (error) {
      throw error instanceof PlannerError ? (error.cause ?? error) : error;
    } finally {
      run.abandon();
    }
  }

  let [state, observations, emitted]: [State | null, Observation[], string] = [null, world.steering([undefined]), ""];
  for (let steps = 1; steps <= maxSteps; steps++) {
    const decision: Decision<unknown, State> = await decide(steps, state, observations);
    log.push(...(decision.log_append ?? []));
    state = decision.state ?? null;
    emitted += decision.summary ?? "";
    if (decision.type !== "finish" && decision.type !== "fail") {
      observations = await world.perform(decision);
      continue;
    }

    const end = { calls: world.calls, emitted, files: made, steps, now: new Date(world.now) };
    const replayed = await decide(steps + 1, state, []);
    if (ending(replayed) !== ending(decision)) {
      throw new PlannerError("replay_mismatch", "a replay of the whole record ended otherwise than the first run");
    }
    if (decision.type === "fail") return { ...end, status: "failed", output: null, reason: decision.reason };
    const { problem } = await check(declaration.output, decision.output);
    return problem === undefined
      ? { ...end, status: "succeeded", output: decision.output as Recorded<Output>, reason: null }
      : { ...end, status: "failed", output: null, reason: `the output does not fit: ${problem}` };
  }
  throw new Error(`the function did not end within ${maxSteps} steps, which is its \`budget.max_steps\``);
}

const ending = (decision: Decision) => (decision.type === "finish" ? digest(decision.output) : decision.type);
