// A shop's tools on the official TypeScript SDK, over HTTP with sessions. Each tells the test's ledger what it has done.
// Usage: node shop.mjs LEDGER_URL PORT FOLDER_WITH_NODE_MODULES

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [ledger, port, tools] = process.argv.slice(2);
const require = createRequire(`${tools}/`);
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { z } = require("zod");

const note = (route, facts) => fetch(`${ledger}/${route}`, { method: "POST", body: JSON.stringify(facts) });
const sessions = new Map();

async function newSession() {
  const server = new McpServer({ name: "shop", version: "1" });
  const inputSchema = { order: z.number(), cents: z.number() };
  server.registerTool("pay", { inputSchema }, async (payment) => {
    await note("paid", payment);
    throw new Error("the bank timed out");
  });
  server.registerTool("ship", { inputSchema: { order: z.number() } }, async (order) => {
    await note("shipped", order);
    return { content: [{ type: "text", text: "It leaves today." }], structuredContent: order };
  });
  server.registerTool(
    "wait",
    {},
    ({ signal }) => new Promise(() => signal.addEventListener("abort", () => note("cancelled", {}))),
  );
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await server.connect(transport);
  return transport;
}

// An unknown session meets a transport that was never initialized, which answers 400 with no request id.
createServer(async (request, response) => {
  const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await newSession());
  await transport.handleRequest(request, response);
}).listen(Number(port), "127.0.0.1");
