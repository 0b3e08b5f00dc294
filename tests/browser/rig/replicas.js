// Several API processes behind a proxy that gives each request to the next of them.

import { request as forward } from "node:http";
import { listen } from "./loopback.js";

/** Gives their public address, which ends in `path`. With `strips`, the proxy takes that path off. */
export async function startReplicas(stops, leasehold, count, { path = "", strips = false } = {}) {
  let turn = 0;
  const proxy = await listen((request, response) => {
    const { url, method, headers } = request;
    if (!url.startsWith(path)) return response.writeHead(404).end("This is not under the path.");
    const to = replicas[turn++ % count] + (strips ? url.slice(path.length) : url);
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(forward(to, { method, headers }, relay).on("error", () => response.destroy()));
  });
  stops.push(proxy.stop);
  const start = () => leasehold.startApi("--public-url", proxy.url + path);
  const replicas = await Promise.all(Array.from({ length: count }, start));
  return proxy.url + path;
}
