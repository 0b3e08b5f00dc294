/** A made-up review site. Like many real ones, it posts a reply as often as it is sent one. */

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

const REVIEWS = [
  { id: "r1", author: "Maya", stars: 5, text: "The kettle is quiet and quick." },
  { id: "r2", author: "Tom", stars: 2, text: "It came nine days late." },
  { id: "r3", author: "Ines", stars: 1, text: "The lid came off and I burned my hand." },
  { id: "r4", author: "Kofi", stars: 2, text: "Smaller than it looks in the photo." },
];

interface Reply {
  id: string;
  tenant: string;
  review: string;
  text: string;
  key: string;
}

/** `onPosted` runs once a reply is up, and before its sender is told so. */
export async function startSite(onPosted?: (reply: Reply) => Promise<void>) {
  const replies: Reply[] = [];

  async function answer(request: IncomingMessage): Promise<unknown> {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://site");
    const [, tenant = "", resource] = pathname.split("/");
    const own = replies.filter((reply) => reply.tenant === tenant);
    if (resource === "reviews") return REVIEWS.filter(({ id }) => !own.some(({ review }) => review === id));
    if (resource !== "replies") return undefined;
    if (request.method === "GET") return own.filter(({ key }) => key === searchParams.get("key"));

    const reply = { ...((await json(request)) as Reply), id: `reply-${replies.length + 1}`, tenant };
    if (!REVIEWS.some(({ id }) => id === reply.review)) return undefined;
    replies.push(reply);
    await onPosted?.(reply);
    return reply;
  }

  const server = createServer((request, response) => {
    answer(request).then(
      (body) => response.writeHead(body ? 200 : 404).end(body ? JSON.stringify(body) : "not found on the review site"),
      () => response.writeHead(400).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, replies };
}
