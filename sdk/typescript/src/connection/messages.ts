/** What a worker sends, and the lines that answer it. */

import { Buffer } from "node:buffer";
import type { Step } from "../protocol.js";
import { type Answer, answer, type Core } from "../serving/core.js";

/** A line may have 18 MiB, and the rest of a reply needs some of that. */
const MAX_BODY_BYTES = (18 << 20) - (64 << 10);
/** A worker passes on 64 KiB of a step's words, and a line that was too long would end the connection. */
const MAX_SPOKEN_CHARACTERS = 64 << 10;

interface ToolRequest {
  type: "call" | "lookup";
  id: number;
  tool: string;
  arguments: unknown;
  tenant: string;
  user: string;
  task_id: string;
  call_id: string;
  traceparent?: string | null;
  shadow?: boolean;
  idempotency_key?: string | null;
  /** Only a write has one. */
  ticket?: string | null;
}

export type Request = { type: "plan"; id: number; request: Step; ticket?: undefined } | ToolRequest;

export type Message =
  | Request
  | { type: "welcome"; connection: string }
  | { type: "ack"; ticket: string }
  | { type: "error"; code: string; message: string }
  | { type: "ping" | "leaving" | "cancel" };

export async function respond(core: Core, request: Request, send: (line: string) => void): Promise<Answer> {
  const name = request.type === "plan" ? request.request.task.agent : request.tool;
  // Another build may have it, as in the middle of a deploy.
  const answered =
    (await route(core, request, send)) ?? answer(429, `this build of the app does not serve \`${name}\``);
  const bytes = Buffer.byteLength(answered.body);
  if (bytes <= MAX_BODY_BYTES) return answered;

  const message = `the reply of \`${name}\` has ${bytes} bytes, which is over the limit of 18 MiB`;
  if (request.type === "plan") return answer(422, { error: { code: "planner_error", message } });
  // A 4xx would say that a write had not happened.
  return answer(request.idempotency_key ? 500 : 422, message);
}

function route(core: Core, request: Request, send: (line: string) => void): Promise<Answer> | undefined {
  if (request.type === "plan") return core.plan(request.request, speaker(request.id, send));
  const { tool, tenant, user, task_id: taskId, call_id: callId, shadow } = request;
  const context = { tenant, user, taskId, callId, traceparent: request.traceparent ?? undefined };
  const idempotencyKey = request.idempotency_key ?? undefined;
  return request.type === "call"
    ? core.call(tool, request.arguments, { ...context, idempotencyKey, ...(shadow && { shadow }) })
    : core.lookUp(tool, { ...context, idempotencyKey: idempotencyKey ?? callId });
}

function speaker(id: number, send: (line: string) => void): (text: string) => void {
  let room = MAX_SPOKEN_CHARACTERS;
  return (text) => {
    if (room > 0) send(JSON.stringify({ type: "text", id, text: text.slice(0, room) }));
    room -= text.length;
  };
}

/** A write's reply has no `id` when it is sent on another connection than its request came on. */
export function replyLine({ status, body, retryAfter }: Answer, to: { id?: number; ticket?: string }): string {
  const head = JSON.stringify({ type: "reply", ...to, status, retry_after: retryAfter });
  return `${head.slice(0, -1)},"body":${body}}`;
}
