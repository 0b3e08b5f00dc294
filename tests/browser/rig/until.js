// Waiting for a condition, never for a length of time.

import { setTimeout } from "node:timers/promises";

/** Only a failing test waits this long. */
export const PATIENCE_MS = 30_000;
const POLL_MS = 25;

/** The first truthy value that `probe` gives. */
export async function until(what, probe) {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const value = await probe();
    if (value) return value;
    await setTimeout(POLL_MS);
  }
  throw new Error(`gave up waiting for ${what}`);
}
