/** The client of the HTTP API. */

import { type Named, nameOf } from "../named.js";
import type { AgentStats, Allowance, AllowanceFilter, AppStatus, Destination, Difference } from "../resources.js";
import type { Erasure, Explanation, Spending, TaskFilter, Time, User } from "../resources.js";
import type { Figures, Grouping } from "../versions.js";
import { Agents } from "./agents.js";
import { checkBody, checkOptions, checkQuery } from "./checks.js";
import { AppliedDefinitions } from "./definitions.js";
import { Files } from "./files.js";
import { Gateways } from "./gateways.js";
import { Memories } from "./memories.js";
import { Reviews } from "./reviews.js";
import { Tasks } from "./tasks.js";
import { Threads } from "./threads.js";
import { type ApiRequest, type Paging, path, type RequestOptions, Transport } from "./transport.js";

/** How long the API works on one request to erase a user. */
const ERASING_MS = 15_000;

export interface ClientOptions {
  /** By default `LEASEHOLD_URL`, or else `http://127.0.0.1:8080`. */
  url?: string;
  /** By default `LEASEHOLD_API_KEY`. */
  apiKey?: string;
  /** A thread's token, in place of a key. A function is asked for one at first, and again whenever it has expired. */
  token?: string | (() => string | Promise<string>);
  /** Further tries of a request that is safe to repeat. The default, 8, rides out an outage of about ten seconds. */
  maxRetries?: number;
  /** For one try. 30,000 by default. */
  timeoutMs?: number;
  /** Sent with each request. */
  headers?: Record<string, string>;
  fetch?: typeof fetch;
}

export interface ApplyOptions extends RequestOptions {
  /** Retire every definition of the installation that is not among these. */
  prune?: boolean;
  /** Only show the difference. */
  dryRun?: boolean;
  /** A changed agent becomes a candidate, which runs this percent of new tasks. With 0 it runs none. */
  canary?: number;
}

export type StatsFilter = Pick<TaskFilter, "since" | "tenant" | "agent">;

export interface KeyOptions extends RequestOptions {
  /** What it is for. */
  name?: string;
  /** The key can only call this gateway. Any user may make such a key for themselves. */
  gateway?: string;
  expires_at?: Time | Date;
}

export interface EraseOptions extends RequestOptions {
  /** Cancel the user's open tasks, which are otherwise left alone and reported. */
  cancel?: boolean;
}

/** Of the task that would make the call. */
export interface ExplainOptions extends RequestOptions {
  /** Its owner, who is the caller unless stated. */
  user?: string;
  input?: unknown;
  /** The untrusted tools whose results it has read. */
  untrusted?: readonly string[];
}

export class Leasehold {
  readonly tasks: Tasks;
  readonly reviews: Reviews;
  readonly threads: Threads;
  readonly files: Files;
  readonly memories: Memories;
  readonly gateways: Gateways;
  readonly agents: Agents;
  readonly definitions: AppliedDefinitions;
  readonly #options: ClientOptions;
  readonly #transport: Transport;

  constructor(options: ClientOptions = {}) {
    const env = typeof process === "undefined" ? {} : process.env;
    const { token, url = env.LEASEHOLD_URL ?? "http://127.0.0.1:8080", maxRetries, timeoutMs, fetch } = options;
    const apiKey = typeof token === "function" ? undefined : (token ?? options.apiKey ?? env.LEASEHOLD_API_KEY)?.trim();
    const renew = typeof token === "function" ? token : undefined;
    if (!apiKey && !renew) throw new TypeError("pass `apiKey` or `token`, or set LEASEHOLD_API_KEY");
    this.#options = { ...options, url, apiKey };
    this.#transport = new Transport({
      url: url.replace(/\/+$/, ""),
      headers: { ...options.headers, ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      renew,
      maxRetries,
      timeoutMs,
      fetch,
    });
    this.tasks = new Tasks(this.#transport);
    this.reviews = new Reviews(this.#transport);
    this.threads = new Threads(this.#transport);
    this.files = new Files(this.#transport);
    this.memories = new Memories(this.#transport);
    this.gateways = new Gateways(this.#transport, this.tasks);
    this.agents = new Agents(this.#transport);
    this.definitions = new AppliedDefinitions(this.#transport);
  }

  /**
   * A client that has this user's grants. It needs a key with the role `service`, and the record names both.
   * `threads` and `memories` create a user who does not exist yet, as a member with no permissions.
   */
  actingFor({ tenant, user }: Pick<User, "tenant" | "user">): Leasehold {
    const headers = { ...this.#options.headers, "leasehold-tenant": tenant, "leasehold-user": user };
    return new Leasehold({ ...this.#options, headers });
  }

  /** Each app, with its connections and the tasks that wait for it. It takes an `operator`. */
  async apps(options?: RequestOptions): Promise<AppStatus[]> {
    return (await this.#transport.json<{ items: AppStatus[] }>("GET", "/v1/apps", options)).items;
  }

  /** The health of everything that workers send requests to. It takes an `operator`. */
  async destinations(options?: RequestOptions): Promise<Destination[]> {
    return (await this.#transport.json<{ items: Destination[] }>("GET", "/v1/destinations", options)).items;
  }

  /** Figures in these groups, with rates and percentiles. */
  stats(filter: StatsFilter & { by: Grouping }, options?: RequestOptions): Promise<Figures[]>;
  /** Figures by agent, over the tasks created `since`, or else in the last 24 hours. */
  stats(filter?: StatsFilter, options?: RequestOptions): Promise<AgentStats[]>;
  async stats(filter: StatsFilter = {}, options?: RequestOptions): Promise<AgentStats[]> {
    return (await this.request<{ items: AgentStats[] }>("GET", "/v1/stats", { ...options, query: filter })).items;
  }

  /** What the tenant has used of each allowance, by key. Filters are checked as in `tasks.list`. */
  allowances(filter: AllowanceFilter & Paging = {}, options?: RequestOptions): AsyncGenerator<Allowance, void> {
    return this.#transport.items("/v1/allowances", filter, options);
  }

  /** What the tenant has spent against its cap, or null if it has no cap. */
  spending(options?: RequestOptions): Promise<Spending | null> {
    return this.#transport.json("GET", "/v1/spending", options);
  }

  /** What the gate would do with this call, and why. Nothing is sent or stored. */
  async explain(tool: Named, args?: unknown, options: ExplainOptions = {}): Promise<Explanation> {
    checkOptions(options, ["user", "input", "untrusted", "signal"]);
    const { signal, ...task } = options;
    const route = path`/v1/tools/${nameOf(tool)}/explain`;
    return this.#transport.json("POST", route, { body: { arguments: args, ...task }, retry: true, signal });
  }

  me(options?: RequestOptions): Promise<User> {
    return this.#transport.json("GET", "/v1/me", options);
  }

  /** Creates a user, or replaces the user's grants. */
  async setUser(
    { tenant, user, ...grants }: Pick<User, "tenant" | "user"> & Partial<User>,
    options?: RequestOptions,
  ): Promise<User> {
    return this.#transport.json("PUT", path`/v1/tenants/${tenant}/users/${user}`, { ...options, body: grants });
  }

  /** Erases all that a user owns, in as many requests as it takes. Unless it is `complete`, call it again later. */
  async eraseUser({ tenant, user }: Pick<User, "tenant" | "user">, options: EraseOptions = {}): Promise<Erasure> {
    checkOptions(options, ["cancel", "signal"]);
    const route = path`/v1/tenants/${tenant}/users/${user}/data`;
    const timeoutMs = ERASING_MS + this.#transport.timeoutMs;
    const request = { query: { cancel: options.cancel }, retry: true, timeoutMs, signal: options.signal };
    const total = { tasks: 0, threads: 0, memories: 0 };
    for (;;) {
      const { has_more, ...part } = await this.#transport.json<Erasure & { has_more: boolean }>(
        "DELETE",
        route,
        request,
      );
      for (const count of ["tasks", "threads", "memories"] as const) total[count] += part[count];
      if (!has_more) return { ...part, ...total };
    }
  }

  /** `key` is shown only this once. It is not sent again after a lost reply, which would make a second key. */
  async createKey(
    { tenant, user }: Pick<User, "tenant" | "user">,
    { signal, ...body }: KeyOptions = {},
  ): Promise<{ id: string; key: string }> {
    return this.#transport.json("POST", path`/v1/tenants/${tenant}/users/${user}/keys`, { body, signal });
  }

  async revokeKey(id: string, options?: RequestOptions): Promise<void> {
    await this.#transport.json("DELETE", path`/v1/keys/${id}`, options);
  }

  /** Makes the buttons that this Slack member presses count as the user's decisions. */
  async linkSlack(
    { tenant, user }: Pick<User, "tenant" | "user">,
    id: string,
    options?: RequestOptions,
  ): Promise<void> {
    await this.#transport.json("PUT", path`/v1/tenants/${tenant}/users/${user}/slack`, { ...options, body: { id } });
  }

  async unlinkSlack({ tenant, user }: Pick<User, "tenant" | "user">, options?: RequestOptions): Promise<void> {
    await this.#transport.json("DELETE", path`/v1/tenants/${tenant}/users/${user}/slack`, { ...options, retry: true });
  }

  /**
   * Applies what `definitions` gave, or any other content of a definition file, all or nothing.
   * The server's warnings go to `console.warn`.
   */
  async apply(definitions: object, options: ApplyOptions = {}): Promise<Difference[]> {
    checkOptions(options, ["prune", "dryRun", "canary", "signal"]);
    const { prune, dryRun, canary, signal } = options;
    const files = [{ name: "definitions.json", text: JSON.stringify(definitions, null, 1) }];
    const request = { body: { files, prune, dry_run: dryRun, canary }, signal };
    const { items } = await this.#transport.json<{ items: Difference[] }>("PUT", "/v1/definitions", request);
    for (const warning of items.flatMap(({ warnings = [] }) => warnings)) console.warn(`leasehold: ${warning}`);
    return items;
  }

  /** Any other route, such as `request("GET", "/v1/schedules")`. Filters are checked as in `tasks.list`. */
  async request<T = unknown>(
    method: "GET" | "POST" | "PUT" | "DELETE",
    route: `/${string}`,
    request?: ApiRequest,
  ): Promise<T> {
    checkOptions(request, ["query", "body", "idempotencyKey", "retry", "headers", "timeoutMs", "signal"]);
    if (method === "GET") checkQuery(route, request?.query);
    else checkBody(route, request?.body);
    return this.#transport.json(method, route, request);
  }
}
