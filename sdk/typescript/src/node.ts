/** Serves an app on Node's own HTTP server, without the cost of making a `Request` and a `Response`. */

import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { App } from "./serving/app.js";
import { createResponder, type HandlerOptions } from "./serving/responder.js";

/** A worker opens a connection for each task that it runs, all at once after a burst of submissions. */
const BACKLOG = 4096;

export interface ServeOptions extends HandlerOptions {
  /** 9100 by default. 0 picks a free one. */
  port?: number;
  /** `127.0.0.1` by default. */
  host?: string;
}

export interface Served {
  url: string;
  /** Takes no more requests, and resolves when those under way are answered, so that no outcome is left unknown. */
  close(): Promise<void>;
}

/** For `http.createServer`, or Express's `app.use` before any body parser. */
export function createListener(app: App, options: HandlerOptions = {}): RequestListener {
  return listener(app, options, () => false);
}

/** Resolves once it is listening. */
export async function serve(app: App, options: ServeOptions = {}): Promise<Served> {
  const { port = 9100, host = "127.0.0.1" } = options;
  const server: Server = createServer(listener(app, options, () => !server.listening));
  await once(server.listen({ port, host, backlog: BACKLOG }), "listening");
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      await once(server.close(), "close");
    },
  };
}

function listener(app: App, options: HandlerOptions, isClosing: () => boolean): RequestListener {
  const respond = createResponder(app, options);
  return (request, response) => {
    respond({
      method: request.method ?? "",
      url: request.url ?? "",
      header: (name) => request.headers[name] as string | undefined,
      body: (maxBytes) => read(request, maxBytes),
    }).then(
      ({ status, headers, body }) => {
        // Node would go on serving a connection that is kept alive, and a busy worker would never let it close.
        if (isClosing()) response.setHeader("connection", "close");
        response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
      },
      () => response.destroy(),
    );
  };
}

function read(request: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  // A body parser has been here. The signature check then fails, which is better than waiting for ever.
  if (request.readableEnded) return Promise.resolve(Buffer.alloc(0));
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on("end", () => {
      resolve(Buffer.concat(chunks));
    });
    request.on("error", reject);
  });
}
