/** Reads the lifecycle events that Leasehold posts to a webhook. */

import type { Review, Spending, Task, Time } from "./resources.js";
import { decodeKeys, type HeaderReader, type SigningSecret, verify } from "./signature.js";

/** A CloudEvent. One may come twice or out of order, so drop repeats by `id`. */
export type WebhookEvent = {
  specversion: "1.0";
  id: string;
  source: string;
  /** `tasks/ID`, `schedules/NAME` or `tenants/NAME`. */
  subject: string;
  time: Time;
  tenant: string;
} & (
  | { type: "task.succeeded" | "task.failed" | "task.refused" | "task.cancelled"; data: Task }
  | { type: "review.opened" | "review.closed"; data: Review }
  | { type: "schedule.failed"; data: Task | { schedule: string; occurrence: Time; reason: unknown } }
  | { type: "spend_cap.approaching" | "spend_cap.reached"; data: Spending }
);

type NodeHeaders = Record<string, string | string[] | undefined>;

/**
 * Gives the event, or throws a `SignatureError`.
 *
 * @param body Exactly as it came: JSON that was parsed and written again does not verify.
 * @param headers Those of a fetch `Request`, or of a Node request.
 */
export function verifyWebhook(
  body: string | Uint8Array,
  headers: Headers | NodeHeaders,
  secret: SigningSecret,
): WebhookEvent {
  verify(decodeKeys(secret), reader(headers), body);
  return JSON.parse(typeof body === "string" ? body : new TextDecoder().decode(body)) as WebhookEvent;
}

function reader(headers: Headers | NodeHeaders): HeaderReader {
  // Not `instanceof`: frameworks bring their own `Headers`.
  if (typeof headers.get === "function") return (name) => (headers as Headers).get(name);
  const entries = Object.entries(headers as NodeHeaders);
  return (name) => [entries.find(([key]) => key.toLowerCase() === name)?.[1]].flat().join(" ");
}
