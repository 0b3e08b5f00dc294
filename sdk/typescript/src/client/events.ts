/** Follows a task's events across broken connections. */

import { createParser } from "eventsource-parser";
import type { TaskEvent } from "../resources.js";
import { ConnectionError } from "./errors.js";
import { backOff, path, type RequestOptions, type Transport } from "./transport.js";

/** The server sends a comment every 15 s, so a connection that misses three is dead. */
const SILENCE_MS = 45_000;

export interface StreamOptions extends RequestOptions {
  /** Start after the event with this `seq`. */
  after?: number;
}

export async function* follow(
  transport: Transport,
  id: string,
  { after = 0, signal }: StreamOptions,
): AsyncGenerator<TaskEvent, void> {
  for (let fruitless = 0; ;) {
    const headers = { accept: "text/event-stream", "last-event-id": String(after) };
    const response = await transport.send("GET", path`/v1/tasks/${id}/events`, { headers, signal }, (opened) => opened);
    // A stream also ends when its server stops. Only this says that the task is over.
    if (response.status === 204) return;
    if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
      await response.body?.cancel();
      throw new ConnectionError(`${response.url} did not answer with an event stream`);
    }
    const before = after;
    for await (const data of messages(response.body, signal)) {
      signal?.throwIfAborted();
      const event = JSON.parse(data) as TaskEvent;
      after = event.seq;
      yield event;
    }
    signal?.throwIfAborted();
    if (after > before) fruitless = 0;
    else await backOff(fruitless++, signal);
  }
}

/** The data of each whole message, until the connection ends, breaks or falls silent. */
async function* messages(body: ReadableStream<Uint8Array>, signal?: AbortSignal): AsyncGenerator<string, void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const whole: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => whole.push(data) });
  const hangUp = () => void reader.cancel().catch(() => undefined);
  signal?.addEventListener("abort", hangUp);
  try {
    for (;;) {
      const watchdog = setTimeout(hangUp, SILENCE_MS);
      const chunk = await reader.read().catch(() => undefined);
      clearTimeout(watchdog);
      if (!chunk?.value) return;
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* whole.splice(0);
    }
  } finally {
    signal?.removeEventListener("abort", hangUp);
    hangUp();
  }
}
