/** Answers a worker's request, whatever server it came through. The status decides what becomes of a write. */

import type { Buffer } from "node:buffer";
import type { Step } from "../protocol.js";
import { decodeKeys, type HeaderReader, type SignatureError, type SigningSecret, verify } from "../signature.js";
import { type AgentDeclaration, WholeLogNeeded } from "./agent.js";
import { type App, contents, SECRET_VARIABLE } from "./app.js";
import type { Envelope } from "./definitions.js";
import { check } from "./schema.js";
import { PartialResult, RetryLater, type ToolDeclaration, ToolError } from "./tool.js";

/** A planner's `log` alone may be 16 MiB, and a step's observations come on top. */
const MAX_BODY_BYTES = 64 << 20;
/** Only the end of the path counts, so the handler may be mounted anywhere. */
const ROUTE = /^[^?]*\/(planners|tools|lookups)\/([^/?]+)(?:\?(.*))?$/;
/** What the body of a read has in place of a key. */
const NO_KEY = "KEY";

export interface HandlerOptions {
  /** By default `LEASEHOLD_SIGNING_SECRET`. */
  secret?: SigningSecret;
  /** Hears what a function threw unexpectedly, which Leasehold is not told. By default it is logged. */
  onError?: (error: unknown, route: string) => void;
  /** 64 MiB by default. */
  maxBodyBytes?: number;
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

function reply(status: number, value: unknown): Reply {
  return { status, headers: JSON_HEADERS, body: JSON.stringify(value ?? null) };
}

function logError(error: unknown, route: string): void {
  console.error(`leasehold: ${route} failed:`, error);
}

export function createResponder(app: App, options: HandlerOptions): (request: Incoming) => Promise<Reply> {
  const { secret = process.env[SECRET_VARIABLE], onError = logError, maxBodyBytes = MAX_BODY_BYTES } = options;
  if (!secret) {
    throw new TypeError(`set ${SECRET_VARIABLE}, here and for the workers, to whsec_$(openssl rand -base64 32)`);
  }
  const keys = decodeKeys(secret);
  const { agents, tools } = contents(app);

  return async ({ method, url, header, body: read }) => {
    const [, kind, name = "", query] = ROUTE.exec(url) ?? [];
    if (!kind || method !== (kind === "lookups" ? "GET" : "POST")) return reply(404, "there is no such route");
    const body = await read(maxBodyBytes);
    if (!body) return reply(413, `the request is over ${maxBodyBytes} bytes`);
    let id: string;
    try {
      id = verify(keys, header, body);
    } catch (error) {
      return reply(401, (error as SignatureError).message);
    }
    try {
      const answer =
        kind === "planners"
          ? await plan(agents.get(name), parse(body))
          : kind === "tools"
            ? await run(tools.get(name), parse(body), header)
            : await lookUp(tools.get(name), id, query, header);
      return answer ?? reply(404, `this app does not serve ${kind}/${name}`);
    } catch (error) {
      // From a tool, a 409 would claim that its write had not happened.
      if (kind === "planners" && error instanceof WholeLogNeeded) return reply(409, "the planner needs the whole log");
      if (error instanceof ToolError) return reply(422, error.message);
      if (error instanceof RetryLater) {
        const wait = error.seconds === undefined ? undefined : { "retry-after": String(Math.ceil(error.seconds)) };
        return { ...reply(429, error.message), headers: { ...JSON_HEADERS, ...wait } };
      }
      onError(error, `${kind}/${name}`);
      // Leasehold takes a write that ends like this as uncertain, which it is.
      return reply(500, "the function threw an error; the app's log has it");
    }
  };
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

const misdirected = () => reply(400, "the request was not signed for this route; apply the app's definitions again");

async function plan(agent: AgentDeclaration | undefined, body: unknown): Promise<Reply | undefined> {
  if (typeof agent?.planner !== "function") return undefined;
  if ((body as Partial<Step> | undefined)?.task?.agent !== agent.name) return misdirected();
  const step = body as Step;

  const input = await check(agent.input, step.task.input);
  if (input.problem !== undefined) {
    const reason = `the input does not fit: ${input.problem}`;
    // Later on it is the schema that has changed, and a dead letter keeps the task's progress.
    return step.step === 1 ? reply(200, { action: { type: "fail", reason } }) : reply(422, reason);
  }
  step.task.input = input.value;
  if (step.state !== null) {
    const kept = await check(agent.state, step.state);
    if (kept.problem !== undefined) return reply(422, `the state does not fit: ${kept.problem}`);
    step.state = kept.value;
  }
  const { state, log_append, log_from, summary, usage, ...action } = await agent.planner(step);
  return reply(200, { action, state, log_append, log_from, summary, usage });
}

async function run(tool: ToolDeclaration | undefined, body: unknown, header: HeaderReader): Promise<Reply | undefined> {
  if (!tool?.run) return undefined;
  if ((body as Partial<Envelope> | undefined)?.call?.tool !== tool.name) return misdirected();
  const { call, tenant, user, arguments: sent } = body as Envelope;
  const isWrite = tool.risk === "R2" || tool.risk === "R3";
  const key = isWrite ? call.idempotency_key : call.id;
  // Leasehold gives a key only to what it knows as a write, and only such a call has been approved.
  // The header is not signed, so it cannot make a write of a read's body.
  if (key === null || (isWrite && (key === NO_KEY || header("idempotency-key") !== key))) {
    return reply(400, `\`${tool.name}\` is a write here, but was called as a read; apply the app's definitions again`);
  }

  const args = await check(tool.parameters, sent);
  if (args.problem !== undefined) return reply(422, `the arguments do not fit: ${args.problem}`);
  const result = await tool.run(args.value, {
    tenant,
    user,
    taskId: call.task_id,
    callId: call.id,
    idempotencyKey: key,
    traceparent: header("traceparent") ?? undefined,
  });
  return result instanceof PartialResult ? reply(207, result.result) : reply(200, result);
}

async function lookUp(
  tool: ToolDeclaration | undefined,
  callId: string,
  query: string | undefined,
  header: HeaderReader,
): Promise<Reply | undefined> {
  if (!tool?.lookup) return undefined;
  const idempotencyKey = new URLSearchParams(query).get("key");
  const [tenant, user, taskId] = [header("leasehold-tenant"), header("leasehold-user"), header("leasehold-task")];
  if (!idempotencyKey || !tenant || !user || !taskId || header("leasehold-call") !== callId) return misdirected();
  const traceparent = header("traceparent") ?? undefined;
  const result = await tool.lookup({ tenant, user, taskId, callId, idempotencyKey, traceparent });
  // `false` too, for a function that only checks: taking it as found would report a write that never happened.
  return reply(200, result == null || result === false ? { found: false } : { found: true, result });
}
