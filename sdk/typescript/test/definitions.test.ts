/** What the SDK writes, and what it refuses to. That Leasehold accepts it is shown in serving.test.ts. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { agent, definitions, tool } from "leasehold";
import { z } from "zod";

const url = "https://app.example/hooks/";
const read = (name: string, parameters?: z.ZodType) => tool({ name, risk: "R0", parameters, run: () => null });

test("an agent brings its children and their tools, and only names what is defined elsewhere", () => {
  const shared = read("shared");
  const child = agent({ name: "child", tools: [shared, "from_mcp"], planner: { model: "main" } });
  const parent = agent({
    name: "parent",
    tools: [shared],
    spawns: [child],
    state: z.object({}),
    timeout: "1m",
    planner: () => ({ type: "continue" }),
  });
  const written = definitions({ agents: [parent] }, { url, signingSecret: { file: "/secrets/key" } });
  assert.deepEqual(Object.keys(written.tools), ["shared"]);
  assert.deepEqual(JSON.parse(JSON.stringify(written.agents)), {
    child: { planner: { model: "main" }, tools: ["shared", "from_mcp"] },
    parent: {
      planner: { http: { url: `${url}planners/parent` }, signing_secret: { file: "/secrets/key" }, timeout: "1m" },
      tools: ["shared"],
      spawns: ["child"],
    },
  });
});

test("a schema describes what may be sent, so a field with a default is optional", () => {
  const parameters = z.strictObject({ id: z.string().describe("The order"), full: z.boolean().default(false) });
  const { tools } = definitions({ tools: [read("get", parameters)] }, { url });
  assert.deepEqual((tools.get as { parameters: unknown }).parameters, {
    type: "object",
    properties: { id: { type: "string", description: "The order" }, full: { type: "boolean", default: false } },
    required: ["id"],
    additionalProperties: false,
  });
});

test("a mistake is refused with the name of its tool", () => {
  const write = (...tools: ReturnType<typeof read>[]) => definitions({ tools }, { url });
  assert.throws(() => write(read("twin"), read("twin")), /two tools are named `twin`/);
  assert.throws(() => write(read("a/b")), /tool name `a\/b`/);
  assert.throws(() => write(read("dated", z.object({ at: z.date() }))), /`dated` has no JSON Schema/);
  assert.throws(() => write(read("plain", { type: "object" } as z.ZodType)), /`plain` must be a schema of Zod/);
});
