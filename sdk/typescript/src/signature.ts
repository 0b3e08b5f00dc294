/** Checks signatures in the Standard Webhooks format. */

import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";

/** What Standard Webhooks advises: room for clocks that differ, and little for a replay. */
const TOLERANCE_SECONDS = 300;

/** `whsec_` and a key in base64. While one is being replaced, give both. */
export type SigningSecret = string | readonly string[];
export type HeaderReader = (name: string) => string | null | undefined;

/** The request is not known to come from Leasehold. */
export class SignatureError extends Error {
  override name = "SignatureError";
}

export function decodeKeys(secret: SigningSecret): Buffer[] {
  const keys = [secret].flat().map((text) => /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/.exec(text.trim())?.[1]);
  if (keys.length === 0 || !keys.every((key) => key !== undefined)) {
    throw new TypeError("a signing secret is `whsec_` followed by its key in base64");
  }
  return keys.map((key) => Buffer.from(key, "base64"));
}

/** Gives the message's id, or throws a `SignatureError`. */
export function verify(keys: readonly Buffer[], header: HeaderReader, body: string | Uint8Array): string {
  const id = header("webhook-id");
  const timestamp = header("webhook-timestamp");
  const signatures = header("webhook-signature");
  if (!id || !timestamp || !signatures) throw new SignatureError("the request is not signed");
  // Negated, so that a timestamp which is no number fails too.
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS)) {
    throw new SignatureError("the signature's time is more than five minutes from this clock");
  }
  const offered = signatures.split(" ").map((signature) => Buffer.from(signature));
  for (const key of keys) {
    const digest = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64");
    const expected = Buffer.from(`v1,${digest}`);
    if (offered.some((signature) => signature.length === expected.length && timingSafeEqual(signature, expected))) {
      return id;
    }
  }
  throw new SignatureError("the signature does not match: both sides need the same signing secret");
}
