/** Reading back what is applied, and what was. It takes an `operator`. */

import type { Definition, DefinitionEntry } from "../versions.js";
import { checkOptions } from "./checks.js";
import { path, type RequestOptions, type Transport } from "./transport.js";

export class AppliedDefinitions {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: RequestOptions): AsyncGenerator<DefinitionEntry, void> {
    return this.#transport.items("/v1/definitions", {}, options);
  }

  /** `kind` is such as `agent`. The version is the current one by default. */
  async get(kind: string, name: string, options: RequestOptions & { version?: number } = {}): Promise<Definition> {
    checkOptions(options, ["version", "signal"]);
    const { signal, ...query } = options;
    return this.#transport.json("GET", path`/v1/definitions/${kind}/${name}`, { query, signal });
  }
}
