/** Declares an agent whose planner is an ordinary async function. */

import type { Step } from "../protocol.js";
import { type Agent, agent, type AgentOptions } from "../serving/agent.js";
import type { Context } from "./context.js";
import { type DurableFunction, plan } from "./planner.js";
import type { State } from "./record.js";

export interface DurableOptions<Wire, Input, Output> extends Omit<
  AgentOptions<Wire, Input, Output, unknown>,
  "planner" | "state" | "review_plans"
> {
  /** After a restart it runs again from the top, and each use of `ctx` gives its recorded result. */
  run: (input: Input, ctx: Context) => Output | Promise<Output>;
}

export interface Durable<Input = unknown, Output = unknown> extends Agent<Input, Output> {
  readonly run: DurableFunction;
}

/** The input's type comes from the `input` schema, or else from the first parameter of `run`. */
export function durable<Input = unknown, Output = unknown, Wire = Input>({
  run,
  ...settings
}: DurableOptions<Wire, Input, Output>): Durable<Wire, Output> {
  const planner = (step: Step) => plan(run, step as Step<unknown, State>);
  return { ...(agent<Wire, Input>({ ...settings, planner }) as Agent<Wire, Output>), run };
}
