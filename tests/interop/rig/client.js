// An official TypeScript MCP client. The first line of input says how to connect, and each later one names a method.

import { createInterface } from "node:readline";

const MODULES = {
  sdk: ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/stdio.js"],
  client: ["client", "client", "client/stdio"],
};

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { library, revision, server } = JSON.parse((await lines.next()).value);
const [{ Client }, { StreamableHTTPClientTransport }, { StdioClientTransport }] = await Promise.all(
  MODULES[library].map((name) => import(`@modelcontextprotocol/${name}`)),
);

const transport = server.url
  ? new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: { authorization: `Bearer ${server.key}` } },
    })
  : new StdioClientTransport(server);
// Both libraries tell the transport which revision was agreed on.
let agreed;
const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (version) => {
  agreed = version;
  setProtocolVersion?.(version);
};
const options = revision === "2026-07-28" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "interop", version: "1" }, options);
await client.connect(transport);
console.log(JSON.stringify({ revision: agreed, instructions: client.getInstructions() }));

for await (const line of lines) {
  const { method, params } = JSON.parse(line);
  console.log(JSON.stringify(await client[method](params)));
}
await client.close();
