/** What a connected app does about the signals and the stray rejections of its process. */

import { RecordedFailure } from "../durable/errors.js";
import type { Connection } from "./connect.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

const open = new Set<Connection>();
const closingOnSignal = new Set<Connection>();

/** A launcher such as npm may pass a signal on a second time, so a second one does not cut the drain short. */
function onSignal(signal: NodeJS.Signals): void {
  // A program that listens for the signal too ends itself.
  const isAlone = process.listenerCount(signal) === 1;
  void Promise.all([...closingOnSignal].map((connection) => connection.close())).then(() => {
    if (isAlone) process.exit();
  });
}

/** A branch may fail days before the function awaits it. That must not end the process at each replay. */
function onUnhandledRejection(reason: unknown): void {
  if (!(reason instanceof RecordedFailure) && process.listenerCount("unhandledRejection") === 1) throw reason;
}

export function attend(connection: Connection, handleSignals: boolean): void {
  if (open.add(connection).size === 1) process.on("unhandledRejection", onUnhandledRejection);
  if (handleSignals && closingOnSignal.add(connection).size === 1) {
    // First, so that it counts a listener that was added with `once`.
    for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  }
  void connection.closed.then(() => {
    open.delete(connection);
    closingOnSignal.delete(connection);
    if (open.size === 0) process.off("unhandledRejection", onUnhandledRejection);
    if (closingOnSignal.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
  });
}
