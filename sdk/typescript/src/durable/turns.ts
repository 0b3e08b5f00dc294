/** Lets a function run until it waits again. */

import { setImmediate } from "node:timers/promises";

let coming: Promise<void> | undefined;

/** Resolves once no promise has a callback left to run. All runs share one turn, which costs less than one each. */
export function nextTurn(): Promise<void> {
  return (coming ??= setImmediate().then(() => {
    coming = undefined;
  }));
}
