/** Conversations. A thread's token can use all of this but `list`, `erase` and `createToken`. */

import type { Accepted, Content, Delta, IfBusy, Message } from "../conversation.js";
import type { Thread, ThreadEvent, ThreadOutline, ThreadToken } from "../conversation.js";
import type { Duration } from "../resources.js";
import { checkOptions, checkQuery } from "./checks.js";
import { follow } from "./events.js";
import { type ReplyPart, replyParts, type TurnPlace } from "./reply.js";
import type { KeyedOptions } from "./tasks.js";
import { type Paging, path, randomKey, type RequestOptions, type Transport } from "./transport.js";

export interface SendOptions extends KeyedOptions {
  /** Needed for a thread's first message, unless a token names it. */
  agent?: string | { name: string };
  /** `queue` by default. */
  if_busy?: IfBusy;
}

export interface OwnerOptions extends RequestOptions {
  /** Whose thread it is. By default the caller's. */
  owner?: string;
}

export interface TokenOptions extends RequestOptions {
  /** Needed if the thread does not exist yet. */
  agent?: string | { name: string };
  /** 15 minutes by default, and at most a day. */
  expires_in?: Duration;
}

const nameOf = (agent: SendOptions["agent"]) => (typeof agent === "object" ? agent.name : agent);

export class Threads {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Resolves once the message is stored. However often it is retried, there is one message. */
  async send(key: string, content: Content, options: SendOptions = {}): Promise<Accepted> {
    checkOptions(options, ["agent", "if_busy", "idempotencyKey", "signal"]);
    const { agent, if_busy, idempotencyKey = randomKey(), signal } = options;
    const body = { agent: nameOf(agent), content, if_busy };
    return this.#transport.json("POST", path`/v1/threads/${key}/messages`, { body, idempotencyKey, signal });
  }

  /** Sends a message once iteration starts, and yields the reply until the turn ends or waits for a person. */
  async *chat(key: string, content: Content, options: SendOptions = {}): AsyncGenerator<ReplyPart, void> {
    yield* this.reply(key, await this.send(key, content, options), { signal: options.signal });
  }

  /** Yields a turn's reply as `chat` does, from what `send` gave or from an earlier `turn.stopped`. */
  reply(key: string, from: TurnPlace, options: OwnerOptions = {}): AsyncGenerator<ReplyPart, void> {
    const events = this.events(key, { ...options, cursor: from.cursor });
    return replyParts(events, from.task_id, () => this.get(key, options));
  }

  /** Newest first. */
  list(filter: { owner?: string } & Paging = {}, options?: RequestOptions): AsyncGenerator<ThreadOutline, void> {
    return this.#transport.items("/v1/threads", filter, options);
  }

  async get(key: string, options?: OwnerOptions): Promise<Thread> {
    return this.#whole("GET", key, options);
  }

  /** Oldest first. */
  messages(key: string, { signal, ...query }: OwnerOptions & Paging = {}): AsyncGenerator<Message, void> {
    return this.#transport.items(path`/v1/threads/${key}/messages`, query, { signal });
  }

  /** The events and deltas of all turns, live. It resumes when a connection breaks, and never ends by itself. */
  events(
    key: string,
    { signal, ...query }: OwnerOptions & { cursor?: string } = {},
  ): AsyncGenerator<ThreadEvent | Delta, void> {
    const route = path`/v1/threads/${key}/events`;
    checkQuery(route, query);
    const { owner, cursor = "" } = query;
    return follow(this.#transport, route, { query: { owner }, signal }, cursor, (event, id) =>
      id === undefined ? (event as Delta) : ({ ...event, cursor: id } as ThreadEvent),
    );
  }

  /** Cancels its open turns, and erases it with their payloads. */
  async erase(key: string, options?: OwnerOptions): Promise<void> {
    await this.#whole("DELETE", key, options);
  }

  /** Gives a short-lived token for a browser, which is good for this thread alone. */
  async createToken(key: string, options: TokenOptions = {}): Promise<ThreadToken> {
    checkOptions(options, ["agent", "expires_in", "signal"]);
    const { agent, expires_in, signal } = options;
    const request = { body: { agent: nameOf(agent), expires_in }, retry: true, signal };
    return this.#transport.json("POST", path`/v1/threads/${key}/tokens`, request);
  }

  #whole<T>(method: string, key: string, { signal, ...query }: OwnerOptions = {}): Promise<T> {
    const route = path`/v1/threads/${key}`;
    // A misspelt `owner` would reach the caller's own thread of this key.
    checkQuery(route, query);
    return this.#transport.json(method, route, { query, signal });
  }
}
