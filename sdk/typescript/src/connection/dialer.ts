/** Keeps an app connected to two workers, serves what they send, and drains. */

import { hostname } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { ApiError } from "../client/errors.js";
import { Leasehold } from "../client/leasehold.js";
import { backOff } from "../client/transport.js";
import { type Core, createCore } from "../serving/core.js";
import { type Definitions, definitions } from "../serving/definitions.js";
import { type Api, askDirections, locate } from "./api.js";
import type { Connection, ConnectOptions } from "./connect.js";
import { proxiedFetch } from "./fetch.js";
import { Link } from "./link.js";
import { type Message, replyLine, type Request, respond } from "./messages.js";
import { attend } from "./process.js";
import { Writes } from "./writes.js";

const WANTED_LINKS = 2;
const ASK_AGAIN_MS = 30_000;

const isRefusal = (error: unknown) =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && ![408, 429].includes(error.status);

export class Dialer {
  readonly #options: ConnectOptions;
  readonly #core: Core;
  readonly #api: Api;
  /** Dropped once the API has had them, so that reconnecting puts nothing back. */
  #definitions: Definitions | undefined;
  readonly #links = new Set<Link>();
  /** The last links that were lost, which their workers may still hold open. */
  #lost: Link[] = [];
  readonly #writes = new Writes();
  readonly #stopped = new AbortController();
  /** Aborted when a link ends or its worker is leaving. */
  #changed = new AbortController();
  #drainTimer: NodeJS.Timeout | undefined;
  /** Unset once it has been called. */
  #onConnected: (() => void) | undefined;
  #lastLogged = "";

  constructor(options: ConnectOptions) {
    const { slots = 1 } = options;
    if (!Number.isInteger(slots) || slots < 1 || slots > 10_000) throw new TypeError("`slots` is from 1 to 10,000");
    this.#options = options;
    this.#definitions = definitions(options);
    this.#core = createCore(options, () => files, options.onError);
    this.#api = locate(options);
    const { files } = new Leasehold({ ...this.#api.client, fetch: proxiedFetch as typeof fetch });
  }

  async start(): Promise<Connection> {
    const { signal, handleSignals = true } = this.#options;
    signal?.throwIfAborted();
    const connected = new Promise<void>((resolve) => (this.#onConnected = resolve));
    const closed = this.#keepConnected().finally(() => signal?.removeEventListener("abort", this.#drain));
    signal?.addEventListener("abort", this.#drain);
    await Promise.race([connected, closed]);
    signal?.throwIfAborted();
    const close = () => {
      this.#drain();
      return closed;
    };
    const connection = { close, closed };
    attend(connection, handleSignals);
    return connection;
  }

  async #keepConnected(): Promise<void> {
    const stop = this.#stopped.signal;
    const isStopped = () => stop.aborted;
    for (let failures = 0; !isStopped();) {
      this.#changed = new AbortController();
      try {
        await this.#dial();
        failures = 0;
        await delay(ASK_AGAIN_MS, undefined, { signal: this.#changed.signal }).catch(() => undefined);
      } catch (error) {
        if (isStopped()) return;
        if (this.#onConnected && isRefusal(error)) throw error;
        // An error for several addresses at once has only a code.
        const { message, code = "" } = error as NodeJS.ErrnoException;
        this.#log(`cannot connect, and will keep trying: ${message || code}`);
        failures++;
      }
      await backOff(failures, stop).catch(() => undefined);
    }
  }

  /** Opens the links that are missing, or throws why it could not. */
  async #dial(): Promise<void> {
    const staying = () => [...this.#links].filter(({ isLeaving }) => !isLeaving);
    // A draining app connects only to deliver the replies of its writes.
    const wanted = () => (this.#drainTimer ? Number(this.#writes.hasReplies) : WANTED_LINKS);
    if (staying().length >= wanted()) return;

    const request = { build: this.#options.build, definitions: this.#definitions };
    const { urls, applied, note } = await askDirections(this.#api, request, this.#stopped.signal);
    this.#definitions = undefined;
    for (const warning of (applied ?? []).flatMap(({ warnings = [] }) => warnings)) this.#log(warning);
    if (urls.length === 0) throw new Error(note ?? "no worker takes connections");
    if (note) this.#log(note);

    for (const { url } of staying()) if (urls.includes(url)) urls.splice(urls.indexOf(url), 1);
    let failure: Error | undefined;
    for (const url of urls) {
      if (staying().length >= wanted() || this.#stopped.signal.aborted) return;
      failure = (await this.#open(url)) ?? failure;
    }
    if (failure && staying().length < wanted()) throw failure;
  }

  /** Resolves once the worker has welcomed the link, or with the reason why it did not. */
  #open(url: string): Promise<Error | undefined> {
    const { name: app, build, slots } = this.#options;
    const lost = this.#lost.find((link) => link.url === url) ?? this.#lost[0];
    const hello = { app, build, slots, name: `${hostname()}:${process.pid}`, replaces: lost?.id };
    return new Promise((resolve) => {
      const link: Link = new Link(url, this.#api.authorization, hello, (message) => {
        this.#receive(link, message);
        if (message.type !== "welcome") return;
        this.#lost = this.#lost.filter((other) => other !== lost);
        resolve(undefined);
      });
      this.#links.add(link);
      void link.ended.then((reason) => {
        this.#links.delete(link);
        resolve(reason);
        if (link.id !== undefined && !link.isLeaving && !this.#drainTimer) {
          this.#lost = [...this.#lost, link].slice(-WANTED_LINKS);
          this.#log(`lost the connection to ${url}: ${reason.message}`);
        }
        this.#writes.offer(this.#links);
        this.#changed.abort();
        this.#stopIfDrained();
      });
    });
  }

  #receive(link: Link, message: Message): void {
    switch (message.type) {
      case "plan":
      case "call":
      case "lookup":
        this.#serve(link, message).catch((error: unknown) => {
          link.cut(new Error(`a request could not be answered: ${String(error)}`));
        });
        break;
      case "welcome":
        link.id = message.connection;
        this.#log(`connected to ${link.url} as ${link.id}`);
        this.#writes.offer([link]);
        this.#drainIfDelivered(link);
        this.#onConnected?.();
        this.#onConnected = undefined;
        break;
      case "ack":
        this.#writes.acknowledge(message.ticket);
        this.#drainIfDelivered(link);
        break;
      case "leaving":
        link.isLeaving = true;
        this.#changed.abort();
        break;
      case "error":
        this.#log(`a worker refused a message (${message.code}): ${message.message}`);
        break;
      default:
      // A function cannot be cancelled from outside, and a step's result is still of use to the next request.
    }
  }

  async #serve(link: Link, request: Request): Promise<void> {
    const ticket = request.ticket ?? undefined;
    if (ticket) this.#writes.begin(ticket, link);
    const answer = await respond(this.#core, request, (line) => {
      link.send(line);
    });
    if (ticket) this.#writes.end(ticket, link, answer);
    if (link.isOpen) {
      link.send(replyLine(answer, { id: request.id, ticket }));
    } else if (ticket) {
      this.#writes.offer(this.#links);
      this.#changed.abort();
    }
  }

  /** A worker closes a draining link as soon as it is idle, which could be before it acknowledges a late reply. */
  #drainIfDelivered(link: Link): void {
    if (this.#drainTimer && !this.#writes.hasReplies) link.drain();
  }

  readonly #drain = () => {
    if (this.#drainTimer) return;
    this.#log("draining");
    this.#drainTimer = setTimeout(() => {
      this.#log(`stopped before its work was done, and ${this.#writes.size} writes may have an unknown outcome`);
      this.#stop();
    }, this.#options.drainMs ?? 30_000);
    for (const link of this.#links) {
      if (link.isOpen) link.drain();
      else link.cut(new Error("the app is closing"));
    }
    this.#stopIfDrained();
  };

  #stopIfDrained(): void {
    if (this.#drainTimer && this.#links.size === 0 && this.#writes.size === 0) this.#stop();
  }

  #stop(): void {
    clearTimeout(this.#drainTimer);
    this.#stopped.abort();
    this.#changed.abort();
    for (const link of this.#links) link.cut(new Error("the app has closed"));
  }

  /** An outage repeats one message many times. */
  #log(message: string): void {
    if (message === this.#lastLogged) return;
    this.#lastLogged = message;
    const { name, log = console.error } = this.#options;
    log(`leasehold: ${name}: ${message}`);
  }
}
