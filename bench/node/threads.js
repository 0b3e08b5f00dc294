// The client's side of `conversations`: threads that each have an open event stream.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "./json.js";
import { CHAT, now } from "./script.js";

/** The threads' first messages are spread over this time, which is a fifth of a turn. */
const SPREAD_MS = 2000;

async function open(url, owner) {
  const { token } = JSON.parse(await send(`${url}/tokens`, owner, { agent: "chat" }));
  const request = http.get(`${url}/events`, { agent: false, headers: { authorization: `Bearer ${token}` } });
  const [stream] = await once(request, "response");
  assert.equal(stream.statusCode, 200, url);
  return { url, stream, lines: on(createInterface({ input: stream }), "line", { close: ["close"] }) };
}

/** Reads a turn to its end, and throws unless each word came once and in its place. */
async function readTurn({ url, lines }, found) {
  const sent = now();
  let draft = "";
  let unread = "";
  let place = 0;
  for (;;) {
    const { done, value } = await lines.next();
    assert.ok(!done, `the stream of ${url} ended`);
    if (!value[0].startsWith("data:")) continue;
    const { type, text, data } = JSON.parse(value[0].slice(5));
    if (type === "text.delta") {
      draft += text;
      const words = (unread + text).split(";");
      unread = words.pop();
      for (const word of words) {
        const [number, at] = word.split("@").map(Number);
        assert.equal(number, place++, `a word of ${url} was lost or out of order`);
        found.word_ms.push(now() - at);
        if (number === 0) {
          found.first_word_ms.push(now() - sent);
          found.most_at_once = Math.max(found.most_at_once, ++found.streaming);
        }
        if (number === CHAT.words - 1) found.streaming -= 1;
      }
    } else if (type === "message.created" && data.role === "assistant") {
      assert.equal(draft, data.content, url);
    } else if (type === "task.succeeded") {
      return assert.equal(place, CHAT.words, `words of ${url} were lost`);
    }
    assert.ok(type !== "task.failed" && type !== "review.opened", value[0]);
  }
}

export async function converse(url, owner, count, turns) {
  const threads = [];
  for (let key = 0; key < count; key++) threads.push(await open(`${url}/v1/threads/${key}`, owner));
  const found = { word_ms: [], first_word_ms: [], streaming: 0, most_at_once: 0 };
  const message = { content: "Where is my order? ".repeat(10) };
  await Promise.all(
    threads.map(async (thread, index) => {
      await sleep((SPREAD_MS * index) / count);
      for (let turn = 0; turn < turns; turn++) {
        await Promise.all([readTurn(thread, found), send(`${thread.url}/messages`, owner, message)]);
      }
      thread.stream.destroy();
    }),
  );
  return found;
}
