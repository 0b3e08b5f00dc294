/** A model behind OpenAI's chat API, whose streamed replies a test writes as it goes. */

import { EventEmitter, on, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { after } from "node:test";

function exchange({ messages }: { messages: { role: string; content: string | null }[] }, response: ServerResponse) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (delta: object, finish_reason: string | null = null) => {
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    if (finish_reason) response.end("data: [DONE]\n\n");
  };
  return {
    /** The conversation that the model was sent, without the instructions. */
    messages: messages.filter(({ role }) => role !== "system").map(({ role, content }) => `${role}: ${content ?? ""}`),
    say(content: string) {
      send({ content });
    },
    finish(content: string) {
      send({ content }, "stop");
    },
    call(name: string, args: object) {
      const call = { index: 0, id: "c1", type: "function", function: { name, arguments: JSON.stringify(args) } };
      send({ tool_calls: [call] }, "tool_calls");
    },
    breakOff: () => response.destroy(),
  };
}

export async function startProvider() {
  const arrivals = new EventEmitter();
  const requests = on(arrivals, "request");
  const server = createServer((request, response) => {
    void json(request).then((body) => arrivals.emit("request", exchange(body as never, response)));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  after(() => {
    server.closeAllConnections();
  });
  const base_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    model: { api: "openai-chat", name: "scripted", base_url } as const,
    /** The next request, which waits for its reply. */
    next: async () => ((await requests.next()).value as [ReturnType<typeof exchange>])[0],
  };
}
