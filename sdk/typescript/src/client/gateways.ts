/** One governed call, for a caller whose own loop runs elsewhere. */

import { type Named, nameOf } from "../named.js";
import type { Task } from "../resources.js";
import type { Tool } from "../serving/tool.js";
import { checkOptions } from "./checks.js";
import { LeaseholdError, TaskFailed } from "./errors.js";
import type { KeyedOptions, Tasks } from "./tasks.js";
import { path, randomKey, type Transport } from "./transport.js";

export class Gateways {
  readonly #transport: Transport;
  readonly #tasks: Tasks;

  constructor(transport: Transport, tasks: Tasks) {
    this.#transport = transport;
    this.#tasks = tasks;
  }

  /** Resolves once the call's task is stored. `tool` may also be one of the gateway's agents. */
  async start<Arguments = unknown, Result = unknown>(
    gateway: string,
    tool: Tool<Arguments, Result> | Named,
    args?: NoInfer<Arguments>,
    options: KeyedOptions = {},
  ): Promise<Task<Result>> {
    checkOptions(options, ["idempotencyKey", "signal"]);
    const { idempotencyKey = randomKey(), signal } = options;
    const request = { body: { tool: nameOf(tool), arguments: args }, idempotencyKey, signal };
    return this.#transport.json("POST", path`/v1/gateways/${gateway}/calls`, request);
  }

  /**
   * Starts the call, waits through any review, and gives its result. It throws `TaskFailed` at any other end.
   * Aborting cancels nothing, and the same `idempotencyKey` leads back to the same task.
   */
  async call<Arguments = unknown, Result = unknown>(
    gateway: string,
    tool: Tool<Arguments, Result> | Named,
    args?: NoInfer<Arguments>,
    { idempotencyKey = randomKey(), ...options }: KeyedOptions = {},
  ): Promise<Result> {
    const started = await this.start(gateway, tool, args, { ...options, idempotencyKey });
    try {
      const task = await this.#tasks.wait(started, { ...options, throughReviews: true });
      if (task.status !== "succeeded") throw new TaskFailed(task);
      return task.output as Result;
    } catch (error) {
      throw error instanceof LeaseholdError ? Object.assign(error, { idempotencyKey }) : error;
    }
  }
}
