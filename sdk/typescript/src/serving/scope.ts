/** Knows which planner the running code belongs to, so that a tool's function can tell that it bypasses the gate. */

import type { AsyncLocalStorage } from "node:async_hooks";
import type { FileSource } from "./files.js";

export interface Scope {
  /** Hears that a tool was used directly. It throws if that must not go on. */
  onDirectUse(tool: string, how: "run" | "call"): void;
  /** Streams words to those who watch the task. Only a request on an app's connection has it. */
  speak?: (text: string) => void;
  files?: FileSource;
}

let storage: AsyncLocalStorage<Scope | undefined> | undefined;
let loading: Promise<void> | undefined;

/** `within` works once this has resolved. A runtime that lacks the module can still load the rest of the package. */
export function loadScopes(): Promise<void> {
  return (loading ??= import("node:async_hooks").then(({ AsyncLocalStorage }) => {
    storage = new AsyncLocalStorage();
  }));
}

export function within<T>(scope: Scope | undefined, run: () => T): T {
  return storage ? storage.run(scope, run) : run();
}

export function currentScope(): Scope | undefined {
  return storage?.getStore();
}
