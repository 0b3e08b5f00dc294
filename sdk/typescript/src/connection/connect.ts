/** Serves an app over connections that it opens itself. */

import type { NamedApp } from "../serving/app.js";
import type { ErrorListener } from "../serving/core.js";

export interface ConnectOptions extends NamedApp {
  /** The version of the code, such as a commit. A task stays on its build while that build is connected. */
  build?: string;
  /** By default `LEASEHOLD_URL`, or else that of a `leasehold dev` in this folder or above it. */
  url?: string;
  /** The app's key or an operator's. By default `LEASEHOLD_API_KEY`, or else that of the same `dev`. */
  apiKey?: string;
  /** How many requests each connection takes at once. 128 by default. */
  slots?: number;
  /** How long closing waits for the work under way. 30,000 by default. */
  drainMs?: number;
  /** Unless this is false, SIGTERM and SIGINT close the connection, and then end the process. */
  handleSignals?: boolean;
  /** Aborting it gives up on the first connection, or closes the one that there is. */
  signal?: AbortSignal;
  /** Hears what a function threw unexpectedly. By default it is logged. */
  onError?: ErrorListener;
  /** Hears of connections that open, fail and end. By default this goes to stderr. */
  log?: (message: string) => void;
}

export interface Connection {
  /** Takes no more work, and resolves once Leasehold has stored what was under way, or after `drainMs`. */
  close(): Promise<void>;
  /** Resolves when it has closed, for whatever reason. */
  readonly closed: Promise<void>;
}

/**
 * Resolves once it is connected, and from then on reconnects for ever. With an operator's key, it also applies the
 * app's definitions. It rejects if Leasehold refuses the key or the definitions.
 */
export async function connect(options: ConnectOptions): Promise<Connection> {
  // Loaded here, so that the rest of the package works in runtimes that have no sockets or files.
  const { Dialer } = (await import("./dialer.js")) as Partial<typeof import("./dialer.js")>;
  if (!Dialer) throw new TypeError("`connect` needs Node; elsewhere, serve the app with `createHandler`");
  return new Dialer(options).start();
}
