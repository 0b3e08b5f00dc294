/** A `fetch` for an app's files that goes through its proxy, which Node's own ignores. */

import http from "node:http";
import https from "node:https";
import { pipeline, Readable } from "node:stream";
import { proxyAgent } from "./api.js";

const SILENCE_MS = 300_000;

/** It has only what the client asks of it for files. */
export function proxiedFetch(url: string, { method, headers, body, signal }: RequestInit): Promise<Response> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith("https:") ? https : http).request(url, {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      agent: proxyAgent(url),
      signal: signal ?? undefined,
      timeout: SILENCE_MS,
    });
    request.on("error", reject).on("timeout", () => request.destroy(new Error(`silent for ${SILENCE_MS} ms`)));
    request.on("response", (reply) => {
      const { statusCode: status = 0, headers } = reply;
      try {
        resolve(new Response(Readable.toWeb(reply), { status, headers: headers as Record<string, string> }));
      } catch (error) {
        request.destroy(error as Error);
      }
    });
    pipeline(new Response(body).body ?? [], request, (error) => {
      if (error) reject(error);
    });
  });
}
