/** Declares an agent: its planner, and what that may propose. */

import type { Child, Decision, Step } from "../protocol.js";
import type { Budget, Duration } from "../resources.js";
import type { Schema } from "./schema.js";
import type { Retry, Tool } from "./tool.js";

/**
 * Makes one decision. It may be asked for the same step twice, and a side effect that it makes by itself is not
 * checked, approved or recorded: propose a call instead.
 */
export type Planner<Input = unknown, Output = unknown, State = unknown> = (
  step: Step<Input, State>,
) => Decision<Output, State> | Promise<Decision<Output, State>>;

/** Throw this from a planner that no longer has the entries before `log_start`. It is asked again with them all. */
export class WholeLogNeeded extends Error {
  override name = "WholeLogNeeded";
}

/** Why a durable function made no decision. A `step_error` is retried, and the others make a dead letter. */
export class PlannerError extends Error {
  override name = "PlannerError";

  constructor(
    readonly code: "planner_error" | "replay_mismatch" | "step_error",
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface ModelPlanner {
  model: string;
  fallback?: string[];
  instructions?: string;
  actions?: string[];
}

/** A planner that runs inside Leasehold. `fallback` names the models to use, in order, while `model` is unavailable. */
export type BuiltInPlanner = ModelPlanner | { workflow: object[] };

/** A read that confirms an output. `with` is a template of its arguments, and `rule` must hold of its `result`. */
export interface ReadCheck {
  call: Tool | string;
  with?: unknown;
  rule?: string;
}

export interface AgentOptions<Wire, Input, Output, State> {
  name: string;
  description?: string;
  input?: Schema<Wire, Input>;
  /** The dotted paths of the input that people and events are shown as `***`. The planner gets the real values. */
  mask?: readonly string[];
  output?: Schema<Output, unknown>;
  /** What the planner keeps between steps. State that does not fit makes the task a dead letter. */
  state?: Schema<unknown, State>;
  planner: NoInfer<Planner<Input, Output, State>> | BuiltInPlanner;
  /** For one step. */
  timeout?: Duration;
  /** A name stands for one that is defined elsewhere. */
  tools?: readonly (Tool | string)[];
  spawns?: readonly (Agent | string)[];
  /** What a task's owner must hold. */
  permission?: string;
  /** CEL rules and reads that must all hold for `finish` to count. */
  accept?: readonly (string | ReadCheck)[];
  /** A planner that is your own code may run shadows. Whatever it does by itself then still happens. */
  shadow?: boolean;
  budget?: Budget;
  retry?: Retry;
  review_plans?: boolean;
  /** It is given its owner's memories, and may propose `remember`. */
  memory?: boolean;
  /** A planner that is served over HTTP takes `message` observations, and not `feedback` in their place. */
  messages?: boolean;
  max_lost_leases?: number;
  queue?: string;
  /** How long its tasks are kept after they end. */
  retention?: Duration;
  concurrency_limit?: number;
}

export type AgentDeclaration = AgentOptions<unknown, unknown, unknown, unknown>;

export interface Agent<Input = unknown, Output = unknown> {
  readonly name: string;
  readonly declaration: AgentDeclaration & { output?: Schema<Output, unknown> };
  /** Proposes a task of this agent, for a `spawn` action. */
  child(input: Input): Child;
}

export function agent<Wire = unknown, Input = Wire, Output = unknown, State = unknown>(
  options: AgentOptions<Wire, Input, Output, State>,
): Agent<Wire, Output> {
  const { name } = options;
  return {
    name,
    declaration: options as Agent<Wire, Output>["declaration"],
    child: (input) => ({ agent: name, input }),
  };
}

export type ModelAgentOptions<Wire, Output> = ModelPlanner &
  Omit<AgentOptions<Wire, unknown, Output, unknown>, "planner" | "state" | "messages" | "shadow">;

/** An agent that a model plans inside Leasehold. `model` is one of the app's `models`, or defined elsewhere. */
export function modelAgent<Wire = unknown, Output = unknown>(
  options: ModelAgentOptions<Wire, Output>,
): Agent<Wire, Output> {
  const { model, fallback, instructions, actions, ...settings } = options;
  return agent({ ...settings, planner: { model, fallback, instructions, actions } });
}
