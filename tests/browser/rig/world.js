// What Leasehold talks to: a planner that follows a script, a model, and tools that keep every write they are sent.

import { json } from "node:stream/consumers";
import { listen } from "./loopback.js";

export const call = (tool, args) => ({ type: "call_tools", calls: [{ tool, arguments: args }] });
export const refund = (args) => call("refund", { order: "A-1042", cents: 1200, ...args });
export const finish = (output) => ({ type: "finish", output });
export const ask = (question, schema) => ({ type: "ask_user", question, schema });

const ORDER = { item: "Espresso grinder", cents: 18900, delivery: "Lost by the carrier on 12 March", refunded: 0 };

const MCP_RESULTS = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1" },
  },
  "tools/list": { tools: [{ name: "send_voucher", inputSchema: { type: "object" } }] },
  "tools/call": { isError: true, content: [{ type: "text", text: "The mail server timed out." }] },
};

/** A model that reads an order, notes the first line of its instructions, and then answers with that line. */
function complete({ messages }) {
  const [text] = messages[0].content.split("\n");
  const step = messages.filter(({ role }) => role === "tool").length;
  const next = [
    { name: "get_order", arguments: JSON.stringify({ id: "A-1042" }) },
    { name: "add_note", arguments: JSON.stringify({ text }) },
  ][step];
  const said = next ? { tool_calls: [{ id: `call_${step}`, type: "function", function: next }] } : { content: text };
  const choice = { message: { role: "assistant", ...said }, finish_reason: next ? "tool_calls" : "stop" };
  return [200, { choices: [choice], usage: { prompt_tokens: 1840, completion_tokens: 120 } }];
}

/** What happens to one tenant. A test changes its fields to make things go wrong. */
class Stage {
  /** By the `ticket` in a task's input, or by a turn's message: an action for each step. After the last, the task finishes. */
  scripts = new Map();
  writes = [];
  observations = [];
  order = ORDER;
  isPlannerDown = false;
  /** How a write is answered, once it has been counted. */
  writeStatus = 200;
  /** A promise here keeps writes under way until it is fulfilled. */
  writesAnswered;

  plan({ task, step, observations }) {
    if (this.isPlannerDown) return [503, { error: "down for maintenance" }];
    this.observations.push(...observations);
    const script = this.scripts.get(task.input.ticket ?? task.input);
    const { summary, ...action } = script?.[step - 1] ?? finish({ handled: true });
    return [200, { action, summary, usage: { input_tokens: 1840, output_tokens: 120, cost: "0.0073" } }];
  }

  async write(path, body) {
    const count = this.writes.push({ path, body });
    await this.writesAnswered;
    const isTaken = this.writeStatus === 200;
    return [this.writeStatus, isTaken ? { id: `receipt-${count}` } : { error: "try again later" }];
  }
}

export async function startWorld() {
  const stages = new Map();
  const stage = (tenant) => stages.get(tenant) ?? stages.set(tenant, new Stage()).get(tenant);

  /** An MCP server whose one tool makes its write, and then answers with an error. */
  function mcp({ id, method, params }) {
    if (id === undefined) return [202];
    if (method === "tools/call") stage(params._meta["dev.leasehold/tenant"]).write("/mcp", params.arguments);
    const result = MCP_RESULTS[method];
    return [200, { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "unknown" } }) }];
  }

  async function answer(request) {
    if (request.url === "/mcp") return request.method === "POST" ? mcp(await json(request)) : [405];
    if (request.url === "/chat/completions") return complete(await json(request));
    const tenant = request.headers["leasehold-tenant"];
    if (request.method === "GET") return [200, stage(tenant).order];
    const body = await json(request);
    return request.url.startsWith("/plan")
      ? stage(body.task.tenant).plan(body)
      : stage(tenant ?? body.tenant).write(request.url, body);
  }
  const server = await listen(async (request, response) => {
    const [status, body] = await answer(request);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  return { ...server, stage };
}
