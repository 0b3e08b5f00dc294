// Passes each request on to the API as it is, with the key in $KEY. The arguments are its port and the API's URL.

import { createServer, request } from "node:http";

const [port, api] = process.argv.slice(2);

createServer((asked, answer) => {
  const headers = [...asked.rawHeaders, "authorization", `Bearer ${process.env.KEY}`];
  const passed = request(api, { method: asked.method, path: asked.url, headers }, (reply) => {
    reply.pipe(answer.writeHead(reply.statusCode, reply.rawHeaders));
  });
  passed.on("error", () => answer.destroy());
  answer.on("close", () => passed.destroy());
  asked.pipe(passed);
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
