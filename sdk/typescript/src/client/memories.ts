/** What is remembered about the caller. */

import type { Memory } from "../conversation.js";
import { path, type RequestOptions, type Transport } from "./transport.js";

export class Memories {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: RequestOptions): AsyncGenerator<Memory, void> {
    return this.#transport.items("/v1/memories", {}, options);
  }

  /** Replaces one of the same name. */
  async set(name: string, content: string, options?: RequestOptions): Promise<Memory> {
    return this.#transport.json("PUT", path`/v1/memories/${name}`, { ...options, body: { content } });
  }

  async delete(name: string, options?: RequestOptions): Promise<void> {
    await this.#transport.json("DELETE", path`/v1/memories/${name}`, options);
  }
}
