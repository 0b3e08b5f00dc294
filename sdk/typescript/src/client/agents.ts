/** Trying an agent's candidate, and ending the trial. */

import { type Named, nameOf } from "../named.js";
import type { Time } from "../resources.js";
import type { Comparison, Rollout, Trial } from "../versions.js";
import { checkOptions } from "./checks.js";
import { path, type RequestOptions, type Transport } from "./transport.js";

export interface TryOptions extends RequestOptions {
  /** How many of the latest ended tasks to shadow. 100 by default. */
  last?: number;
  /** The candidate by default. */
  version?: number;
}

export interface CompareOptions extends RequestOptions {
  /** The live version by default. */
  from?: number;
  /** The latest version by default. */
  to?: number;
  /** Seven days ago by default. */
  since?: Time | Date;
  /** How many of the latest shadows to set beside their tasks. 100 by default. */
  shadows?: number;
}

export class Agents {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Starts shadows on the inputs of recent tasks, and does not wait for them. It takes an `admin`. */
  async try(agent: Named, { signal, ...body }: TryOptions = {}): Promise<Trial> {
    return this.#transport.json("POST", path`/v1/agents/${nameOf(agent)}/try`, { body, signal });
  }

  async compare(agent: Named, options: CompareOptions = {}): Promise<Comparison> {
    checkOptions(options, ["from", "to", "since", "shadows", "signal"]);
    const { signal, ...query } = options;
    return this.#transport.json("GET", path`/v1/agents/${nameOf(agent)}/compare`, { query, signal });
  }

  /** Makes the candidate the live version. It is not sent again after a lost reply, as there may be another by then. */
  async promote(agent: Named, options?: RequestOptions): Promise<Rollout> {
    return this.#transport.json("POST", path`/v1/agents/${nameOf(agent)}/promote`, options);
  }

  /** Ends the trial, and keeps the live version. */
  async rollback(agent: Named, options?: RequestOptions): Promise<Rollout> {
    return this.#transport.json("POST", path`/v1/agents/${nameOf(agent)}/rollback`, options);
  }
}
