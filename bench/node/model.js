// A stand-in for a model, which streams as OpenAI's chat completions do: model.js PORT
import assert from "node:assert/strict";
import http from "node:http";
import process from "node:process";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { answerOf, CHAT, callsOf, MIX, now } from "./script.js";
import { payloadOf } from "./step.js";

/** Each takes the request's messages, streams its reply, and gives the reason for its end. */
const models = {
  async mix(messages, say) {
    const order = Number(/order (\d+)/.exec(messages.find(({ role }) => role === "user").content)[1]);
    const results = messages.filter(({ role }) => role === "tool");
    for (const { content } of results) assert.ok(content.includes(payloadOf(0).text), content);
    const name = callsOf(order)[results.length];
    for (const content of name ? Array(MIX.wordsBeforeCall).fill("Looking. ") : answerOf(order)) {
      await sleep(MIX.pauseMs);
      say({ content });
    }
    if (!name) return "stop";
    const call = { name, arguments: JSON.stringify({ order, part: results.length }) };
    say({ tool_calls: [{ index: 0, id: `call_${results.length}`, type: "function", function: call }] });
    return "tool_calls";
  },
  /** A word is its place in the reply and the time at which it was sent. The first goes out at once. */
  async chat(_, say) {
    for (let place = 0; place < CHAT.words; place++) {
      if (place) await sleep(CHAT.pauseMs);
      say({ content: `${place}@${now().toFixed(2)};` });
    }
    return "stop";
  },
};

http
  .createServer({ keepAliveTimeout: 0, noDelay: true }, async (request, response) => {
    const { model, messages } = await json(request);
    const eventOf = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const reason = await models[model](messages, (delta) => response.write(eventOf({ delta })));
    response.end(`${eventOf({ delta: {}, finish_reason: reason })}data: [DONE]\n\n`);
  })
  .listen({ host: "127.0.0.1", port: Number(process.argv[2]), backlog: 16384 });
