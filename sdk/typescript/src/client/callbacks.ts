/** Reports the outcome of a call that a tool has answered with 202. */

import { checkOptions } from "./checks.js";
import type { ClientOptions } from "./leasehold.js";
import { type RequestOptions, Transport } from "./transport.js";

export interface CallbackOptions extends RequestOptions, Pick<ClientOptions, "maxRetries" | "timeoutMs" | "fetch"> {
  /** `succeeded` by default. Say `failed` only if the write did not happen. */
  status?: "succeeded" | "partial" | "failed";
}

/** It needs no key, and is safe to repeat. It gives false if nothing changed, as when the call had already ended. */
export async function callBack(url: string, result?: unknown, options: CallbackOptions = {}): Promise<boolean> {
  checkOptions(options, ["status", "maxRetries", "timeoutMs", "fetch", "signal"]);
  const { status = "succeeded", signal, ...settings } = options;
  const transport = new Transport({ ...settings, url, headers: {} });
  const request = { body: { status, result }, retry: true, signal };
  return (await transport.json<{ taken: boolean }>("POST", "", request)).taken;
}
