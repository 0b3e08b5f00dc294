/** An MCP server with one tool, `post`, that answers with the result which its argument `reply` spells out. */

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { after } from "node:test";

const RESULTS: Record<string, object> = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "board", version: "1" },
  },
  "tools/list": { tools: [{ name: "post", inputSchema: { type: "object" } }] },
};

interface Message {
  id?: unknown;
  method: string;
  params?: { arguments?: { reply?: object } };
}

/** Gives its URL. */
export async function startBoard(): Promise<string> {
  const server = createServer((request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    void json(request).then((message) => {
      const { id, method, params } = message as Message;
      if (id === undefined) return void response.writeHead(202).end();
      const result = method === "tools/call" ? params?.arguments?.reply : RESULTS[method];
      const outcome = result ? { result } : { error: { code: -32601, message: "no such method" } };
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
    });
  }).listen(0, "127.0.0.1");
  after(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}
