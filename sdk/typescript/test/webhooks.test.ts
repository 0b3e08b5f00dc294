/** Verifying webhooks. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { SignatureError, verifyWebhook } from "leasehold";
import { OLD_SECRET, SECRET, signed } from "./support/signing.js";

const event = { specversion: "1.0", id: "e1", type: "task.failed", data: { output: "é 🌍" } };
const body = JSON.stringify(event);

test("an event verifies from text or bytes, with either kind of headers", () => {
  const shouted = Object.fromEntries(Object.entries(signed(body)).map(([name, value]) => [name.toUpperCase(), value]));
  assert.deepEqual(verifyWebhook(body, new Headers(signed(body)), SECRET), event);
  assert.deepEqual(verifyWebhook(new TextEncoder().encode(body), shouted, SECRET), event);
});

test("one good signature among several is enough", () => {
  const headers = signed(body);
  headers["webhook-signature"] = `v1a,AAAA v1,AAAA ${headers["webhook-signature"] ?? ""}`;
  assert.deepEqual(verifyWebhook(body, headers, [OLD_SECRET, SECRET]), event);
});

test("an event that is unsigned, altered, old or from the future is refused", () => {
  for (const headers of [
    {},
    signed(`${body} `),
    signed(body, { secret: OLD_SECRET }),
    signed(body, { ageSeconds: 400 }),
    signed(body, { ageSeconds: -400 }),
    { ...signed(body), "webhook-id": "m2" },
    { ...signed(body), "webhook-timestamp": "soon" },
  ]) {
    assert.throws(() => verifyWebhook(body, headers, SECRET), SignatureError, JSON.stringify(headers));
  }
});
