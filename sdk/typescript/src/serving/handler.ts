/** Serves an app through the fetch API's `Request` and `Response`. */

import { Buffer } from "node:buffer";
import type { App } from "./app.js";
import { createResponder, type HandlerOptions } from "./responder.js";

/** Mount it under any path, for GET and POST. It runs nothing that Leasehold has not signed. */
export function createHandler(app: App, options: HandlerOptions = {}): (request: Request) => Promise<Response> {
  const respond = createResponder(app, options);
  return async (request) => {
    const { body, ...init } = await respond({
      method: request.method,
      url: request.url,
      header: (name) => request.headers.get(name),
      body: (maxBytes) => read(request.body as ReadableStream<Uint8Array> | null, maxBytes),
    });
    return new Response(body, init);
  };
}

async function read(body: ReadableStream<Uint8Array> | null, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, bytes);
}
