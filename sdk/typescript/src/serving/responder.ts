/** Checks and routes a worker's HTTP request, whatever server it came through. */

import type { Buffer } from "node:buffer";
import { Leasehold } from "../client/leasehold.js";
import type { Step } from "../protocol.js";
import { decodeKeys, type HeaderReader, type SignatureError, type SigningSecret, verify } from "../signature.js";
import { type App, SECRET_VARIABLE } from "./app.js";
import { type Answer, answer, type Core, createCore, type ErrorListener } from "./core.js";
import type { Envelope } from "./definitions.js";

/** A planner's `log` alone may be 16 MiB, and a step's observations come on top. */
const MAX_BODY_BYTES = 64 << 20;
/** Only the end of the path counts, so the handler may be mounted anywhere. */
const ROUTE = /^[^?]*\/(planners|tools|lookups)\/([^/?]+)(?:\?(.*))?$/;
/** What the body of a read has in place of a key. */
const NO_KEY = "KEY";

export interface HandlerOptions {
  /** By default `LEASEHOLD_SIGNING_SECRET`. */
  secret?: SigningSecret;
  /** Hears what a function threw unexpectedly. By default it is logged. */
  onError?: ErrorListener;
  /** 64 MiB by default. */
  maxBodyBytes?: number;
  /** Gives the client for the files of a task with this owner. It must be able to steer that task. */
  client?: (owner: { tenant: string; user: string }) => Leasehold;
}

export interface Incoming {
  method: string;
  url: string;
  header: HeaderReader;
  /** Gives undefined once there is more than this. */
  body: (maxBytes: number) => Promise<Buffer | undefined>;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const JSON_HEADERS = { "content-type": "application/json" };

export function createResponder(app: App, options: HandlerOptions): (request: Incoming) => Promise<Reply> {
  const { secret = process.env[SECRET_VARIABLE], onError, maxBodyBytes = MAX_BODY_BYTES } = options;
  if (!secret) {
    throw new TypeError(`set ${SECRET_VARIABLE}, here and for the workers, to whsec_$(openssl rand -base64 32)`);
  }
  const keys = decodeKeys(secret);
  const core = createCore(app, (owner) => (options.client?.(owner) ?? new Leasehold()).files, onError);

  async function route({ method, url, header, body: read }: Incoming): Promise<Answer> {
    const [, kind, name = "", query] = ROUTE.exec(url) ?? [];
    if (!kind || method !== (kind === "lookups" ? "GET" : "POST")) return answer(404, "there is no such route");
    const body = await read(maxBodyBytes);
    if (!body) return answer(413, `the request is over ${maxBodyBytes} bytes`);
    let id: string;
    try {
      id = verify(keys, header, body);
    } catch (error) {
      return answer(401, (error as SignatureError).message);
    }
    const answered =
      kind === "planners"
        ? plan(core, name, parse(body))
        : kind === "tools"
          ? call(core, name, parse(body), header)
          : lookUp(core, name, id, query, header);
    return answered ?? answer(404, `this app does not serve ${kind}/${name}`);
  }

  return async (request) => {
    const { status, body, retryAfter } = await route(request);
    const headers = retryAfter === undefined ? JSON_HEADERS : { ...JSON_HEADERS, "retry-after": String(retryAfter) };
    return { status, headers, body };
  };
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

const MISDIRECTED = answer(400, "the request was not signed for this route; apply the app's definitions again");

function plan(core: Core, name: string, body: unknown) {
  return (body as Partial<Step> | undefined)?.task?.agent === name ? core.plan(body as Step) : MISDIRECTED;
}

function call(core: Core, name: string, body: unknown, header: HeaderReader) {
  if ((body as Partial<Envelope> | undefined)?.call?.tool !== name) return MISDIRECTED;
  const { call, tenant, user, arguments: args } = body as Envelope;
  const key = call.idempotency_key;
  // The header is not signed, so it cannot make a write of a read's body.
  const isKeyed = typeof key === "string" && key !== NO_KEY && header("idempotency-key") === key;
  const callbackUrl = header("leasehold-callback");
  return core.call(name, args, {
    tenant,
    user,
    taskId: call.task_id,
    callId: call.id,
    idempotencyKey: isKeyed ? key : undefined,
    traceparent: header("traceparent") ?? undefined,
    ...(header("leasehold-shadow") === "true" && { shadow: true }),
    ...(callbackUrl && { callbackUrl }),
  });
}

function lookUp(core: Core, name: string, callId: string, query: string | undefined, header: HeaderReader) {
  const idempotencyKey = new URLSearchParams(query).get("key");
  const [tenant, user, taskId] = [header("leasehold-tenant"), header("leasehold-user"), header("leasehold-task")];
  if (!idempotencyKey || !tenant || !user || !taskId || header("leasehold-call") !== callId) return MISDIRECTED;
  const traceparent = header("traceparent") ?? undefined;
  return core.lookUp(name, { tenant, user, taskId, callId, idempotencyKey, traceparent });
}
