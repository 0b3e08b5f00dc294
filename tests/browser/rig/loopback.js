// HTTP servers on a free loopback port.

import { once } from "node:events";
import { createServer } from "node:http";

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  return {
    url: `http://127.0.0.1:${port}`,
    /** The same server, under a name that a browser takes for another site than the console's. */
    foreignUrl: `http://localhost:${port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
