/** Sends requests to the API, and repeats those that are safe to repeat. */

import { checkOptions, checkQuery } from "./checks.js";
import { ApiError, ConnectionError, type LeaseholdError } from "./errors.js";

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 5_000;
/** A proxy that asks for a longer pause than this would make the client look hung. */
const MAX_RETRY_AFTER_MS = 60_000;
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
/** The API answers so before it does anything for the request, so any request may be sent again. */
const NOT_TAKEN = new Set(["rate_limited", "too_many_connections", "busy", "request_timeout", "http_408"]);

export interface RequestOptions {
  signal?: AbortSignal;
}

export interface Paging {
  /** The size of a page. A list still goes through all pages. */
  limit?: number;
  /** The `next_cursor` of the API at which to start. */
  cursor?: string;
}

export interface ApiRequest extends RequestOptions {
  query?: object;
  body?: unknown;
  idempotencyKey?: string;
  /** Whether doing it twice is harmless. True by default for a GET, a PUT and whatever has an idempotency key. */
  retry?: boolean;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

/** What a file is made from. Text is sent as UTF-8. */
export type Bytes = string | Uint8Array | ArrayBuffer | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** `bytes` are sent as they are, in place of a `body`. */
type AnyRequest = ApiRequest & { bytes?: Bytes };

export const isStream = (data: unknown): boolean => "getReader" in Object(data) || Symbol.asyncIterator in Object(data);

/** Unless it may neither follow a redirect nor ask a user, Node's `fetch` keeps a copy of all that it has sent. */
const STREAMED: RequestInit = { duplex: "half", redirect: "error", window: null };

export interface Settings {
  url: string;
  headers: Record<string, string>;
  maxRetries?: number;
  timeoutMs?: number;
  fetch?: typeof fetch;
  /** Gives a fresh token, in place of an `authorization` among the headers. */
  renew?: () => string | Promise<string>;
}

/** A page that is served over plain HTTP has no `crypto.randomUUID`. */
export function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A tag for paths, which keeps each value inside its segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  // Dots are not encoded, and a URL reads them as "up" even when they are.
  const unfit = values.find((value) => /^\.{0,2}$/.test(value));
  if (unfit !== undefined) throw new TypeError(`"${unfit}" is not an id or a name`);
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export class Transport {
  // Private to the language, so that logging a client does not print its key.
  readonly #settings: Settings;
  #token: string | undefined;

  constructor(settings: Settings) {
    // Fails now on what would otherwise be retried as a broken connection.
    if (!/^https?:$/.test(new URL(settings.url).protocol)) throw new TypeError("`url` starts with http:// or https://");
    new Headers(settings.headers);
    this.#settings = settings;
  }

  get timeoutMs(): number {
    return this.#settings.timeoutMs ?? 30_000;
  }

  async json<T>(method: string, route: string, request: AnyRequest = {}): Promise<T> {
    const text = await this.send(method, route, request, (response) => response.text());
    return (text ? JSON.parse(text) : undefined) as T;
  }

  /** Every item of a list. A mistake throws at once, but a page is fetched only when it is reached. */
  items<T>(route: string, query: object, options: RequestOptions = {}): AsyncGenerator<T, void> {
    checkQuery(route, query);
    checkOptions(options, ["signal"]);
    return this.#pages(route, { ...query }, options.signal);
  }

  async *#pages<T>(route: string, query: object, signal: AbortSignal | undefined): AsyncGenerator<T, void> {
    for (;;) {
      const page = await this.json<{ items: T[]; next_cursor: string | null }>("GET", route, { query, signal });
      yield* page.items;
      if (page.next_cursor === null) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  /** `read` is part of the attempt: it has the same time limit, and a reply that breaks off is asked for again. */
  async send<T>(
    method: string,
    route: string,
    request: AnyRequest,
    read: (response: Response) => T | Promise<T>,
  ): Promise<T> {
    const { fetch = globalThis.fetch, maxRetries = 8, renew } = this.#settings;
    const { signal, idempotencyKey, bytes, timeoutMs = this.timeoutMs } = request;
    const mayRetry = request.retry ?? (method === "GET" || method === "PUT" || idempotencyKey !== undefined);
    const url = this.#settings.url + route + queryString(request.query);
    const body = request.body === undefined ? bytes : JSON.stringify(request.body);
    const headers = new Headers({ ...this.#settings.headers, ...request.headers });
    if (request.body !== undefined) headers.set("content-type", "application/json");
    if (idempotencyKey !== undefined) headers.set("idempotency-key", idempotencyKey);

    for (let retries = 0, mayRenew = renew !== undefined; ; retries++) {
      if (renew) headers.set("authorization", `Bearer ${(this.#token ??= await renew())}`);
      const limit = new AbortController();
      const giveUp = () => {
        limit.abort(new Error(`no reply within ${timeoutMs} ms`));
      };
      const timer = timeoutMs === Infinity ? undefined : setTimeout(giveUp, timeoutMs);
      let error: LeaseholdError;
      let retryAfterMs = 0;
      try {
        const either = signal ? AbortSignal.any([signal, limit.signal]) : limit.signal;
        const init: RequestInit = { method, headers, body, signal: either, redirect: "manual" };
        const response = await fetch(url, bytes === undefined ? init : { ...init, ...STREAMED });
        if (response.ok) return await read(response);
        error = new ApiError(response.status, await response.text());
        retryAfterMs = Math.min(Number(response.headers.get("retry-after")) * 1000 || 0, MAX_RETRY_AFTER_MS);
      } catch (cause) {
        signal?.throwIfAborted();
        error = new ConnectionError(`${method} ${withoutToken(url)}: ${rootMessage(cause)}`, { cause });
      } finally {
        clearTimeout(timer);
      }
      const hasExpired = mayRenew && error instanceof ApiError && error.status === 401;
      if (hasExpired) [this.#token, mayRenew] = [undefined, false];
      // Another try would send only what is left of it.
      if (isStream(bytes)) throw error;
      if (hasExpired) continue;
      const mayPass = !(error instanceof ApiError) || PASSING_STATUSES.has(error.status);
      const notTaken = error instanceof ApiError && NOT_TAKEN.has(error.code);
      if (!(mayRetry || notTaken) || !mayPass || retries >= maxRetries) throw Object.assign(error, { idempotencyKey });
      await backOff(retries, signal, retryAfterMs);
    }
  }
}

/** A pause that doubles, with jitter. */
export async function backOff(retries: number, signal: AbortSignal | undefined, atLeastMs = 0): Promise<void> {
  const ms = Math.min(FIRST_PAUSE_MS * 2 ** retries, MAX_PAUSE_MS) * (0.5 + Math.random() / 2);
  // An abort throws the signal's own reason, as `fetch` does.
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, Math.max(ms, atLeastMs));
    signal?.addEventListener("abort", end);
  });
  signal?.throwIfAborted();
}

function queryString(query: object = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (name === "label" && Array.isArray(value)) for (const label of value) parameters.append(name, String(label));
    else if (value != null) parameters.set(name, value instanceof Date ? value.toISOString() : String(value));
  }
  return parameters.size > 0 ? `?${parameters.toString()}` : "";
}

/** Whoever has a callback's URL can say what became of the call, so it must not reach a log. */
const withoutToken = (url: string) => url.replace(/(\/v1\/callbacks\/).+/, "$1…");

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
function rootMessage(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause instanceof Error && rootMessage(error.cause)) || error.message;
}
