/** Signs as the Standard Webhooks reference library does. */

import { Webhook } from "standardwebhooks";

export const SECRET = `whsec_${btoa("the current key, of 32 bytes....")}`;
export const OLD_SECRET = `whsec_${btoa("the key before it, of 32 bytes..")}`;

export function signed(body: string, { secret = SECRET, ageSeconds = 0 } = {}): Record<string, string> {
  const seconds = Math.floor(Date.now() / 1000) - ageSeconds;
  return {
    "webhook-id": "m1",
    "webhook-timestamp": String(seconds),
    "webhook-signature": new Webhook(secret).sign("m1", new Date(seconds * 1000), body),
  };
}
