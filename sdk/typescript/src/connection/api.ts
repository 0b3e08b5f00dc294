/** Finds Leasehold's API, and asks it where to connect. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { ApiError } from "../client/errors.js";
import { path } from "../client/transport.js";
import type { Difference } from "../resources.js";
import type { ConnectOptions } from "./connect.js";

const TIMEOUT_MS = 30_000;

export interface Api {
  /** What a client needs to reach it. */
  client: { url: string; apiKey: string };
  /** The route at which this app asks. */
  url: string;
  authorization: string;
}

export interface Directions {
  urls: string[];
  applied: Difference[] | null;
  note: string | null;
}

export function locate(options: ConnectOptions): Api {
  const stated = [options.url, process.env.LEASEHOLD_URL].find(Boolean);
  // The key of `dev` goes to `dev` alone.
  const dev = stated ? undefined : runningDev();
  const url = stated ?? dev?.url;
  const key = [options.apiKey, process.env.LEASEHOLD_API_KEY, dev?.key].find(Boolean)?.trim();
  if (!url || !key) {
    throw new TypeError(
      "set LEASEHOLD_URL and LEASEHOLD_API_KEY, pass `url` and `apiKey`, or start `leasehold dev` here",
    );
  }
  // These fail now on what would otherwise be retried for ever.
  if (!/^https?:$/.test(new URL(url).protocol)) throw new TypeError("`url` starts with http:// or https://");
  http.validateHeaderValue("authorization", key);
  const route = path`/v1/apps/${options.name}/connect`;
  return { client: { url, apiKey: key }, url: url.replace(/\/+$/, "") + route, authorization: `Bearer ${key}` };
}

function runningDev(): { url?: string; key?: string } | undefined {
  const folders = process.env.LEASEHOLD_DATA_DIR ? [process.env.LEASEHOLD_DATA_DIR] : [];
  for (let folder = process.cwd(), below; folder !== below; below = folder, folder = dirname(folder)) {
    folders.push(join(folder, ".leasehold"));
  }
  for (const folder of folders) {
    try {
      return JSON.parse(readFileSync(join(folder, "running.json"), "utf8")) as object;
    } catch {
      // No `dev` runs there.
    }
  }
  return undefined;
}

/** A tunnel through the proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose. Loopback never needs one. */
export function proxyAgent(url: string): http.Agent | undefined {
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname)) return undefined;
  const proxy = getProxyForUrl(url.replace(/^ws/, "http"));
  return proxy ? new HttpsProxyAgent(proxy) : undefined;
}

/** It does not use `fetch`, which ignores the proxy variables. */
export async function askDirections({ url, authorization }: Api, body: object, stop: AbortSignal): Promise<Directions> {
  const request = (url.startsWith("https:") ? https : http).request(url, {
    method: "POST",
    headers: { authorization, "content-type": "application/json" },
    agent: proxyAgent(url) ?? false,
    signal: stop,
  });
  const timer = setTimeout(() => request.destroy(new Error(`no reply within ${TIMEOUT_MS} ms`)), TIMEOUT_MS);
  try {
    // An error after the headers also breaks the response, which reports it.
    request.on("error", () => undefined).end(JSON.stringify(body));
    const [response] = (await once(request, "response")) as [http.IncomingMessage];
    const reply = await text(response);
    if (response.statusCode !== 200) throw new ApiError(response.statusCode ?? 0, reply);
    return JSON.parse(reply) as Directions;
  } finally {
    clearTimeout(timer);
  }
}
