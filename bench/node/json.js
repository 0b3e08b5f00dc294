// JSON over plain node:http, with connections kept open.
import { Buffer } from "node:buffer";
import http from "node:http";

const agent = new http.Agent({ keepAlive: true });

function read(message) {
  return new Promise((resolve, reject) => {
    let text = "";
    message.setEncoding("utf8");
    message.on("data", (chunk) => (text += chunk));
    message.on("end", () => resolve(text));
    message.on("error", reject);
  });
}

/** POSTs `body`, or GETs if there is none. Gives the reply's text, and throws unless it is a success. */
export async function send(url, headers, body) {
  const options =
    body === undefined
      ? { agent, headers }
      : { agent, headers: { ...headers, "content-type": "application/json" }, method: "POST" };
  const response = await new Promise((resolve, reject) => {
    http.request(url, options, resolve).on("error", reject).end(JSON.stringify(body));
  });
  const text = await read(response);
  if (response.statusCode >= 300) throw new Error(`${url} gave ${response.statusCode}: ${text}`);
  return text;
}

/** Answers each request with `handle(request, body)`. An error ends the process, and so the workload. */
export function serve(port, handle) {
  const server = http.createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    // A request breaks off when its worker is killed.
    const text = await read(request).catch(() => null);
    if (text === null) return;
    const reply = JSON.stringify(await handle(request, text ? JSON.parse(text) : undefined));
    response.writeHead(200, { "content-type": "application/json", "content-length": Buffer.byteLength(reply) });
    response.end(reply);
  });
  server.listen({ host: "127.0.0.1", port: Number(port), backlog: 16384 });
}
