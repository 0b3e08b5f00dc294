/** Follows a stream of events across broken connections. */

import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ConnectionError } from "./errors.js";
import { type ApiRequest, backOff, type Transport } from "./transport.js";

/** The server sends a comment every 15 s, so a connection that misses three is dead. */
const SILENCE_MS = 45_000;

/** `after` is the id of the last event that is not wanted, or empty. A delta has no id. */
export async function* follow<T>(
  transport: Transport,
  route: string,
  { query, signal }: Pick<ApiRequest, "query" | "signal">,
  after: string,
  read: (data: object, id: string | undefined) => T,
): AsyncGenerator<T, void> {
  for (let fruitless = 0; ;) {
    const headers = { accept: "text/event-stream", ...(after && { "last-event-id": after }) };
    const response = await transport.send("GET", route, { query, headers, signal }, (opened) => opened);
    // A stream also ends when its server stops. Only this says that the task is over.
    if (response.status === 204) return;
    if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
      await response.body?.cancel();
      throw new ConnectionError(`${response.url} did not answer with an event stream`);
    }
    const before = after;
    for await (const { id, data } of messages(response.body, signal)) {
      signal?.throwIfAborted();
      after = id ?? after;
      yield read(JSON.parse(data) as object, id);
    }
    signal?.throwIfAborted();
    if (after !== before) fruitless = 0;
    else await backOff(fruitless++, signal);
  }
}

/** Each whole message, until the connection ends, breaks or falls silent. */
async function* messages(
  body: ReadableStream<Uint8Array>,
  signal?: AbortSignal,
): AsyncGenerator<EventSourceMessage, void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const whole: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (message) => whole.push(message) });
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
