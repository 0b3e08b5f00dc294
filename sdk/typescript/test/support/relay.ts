/** A TCP relay on loopback, whose connections a test can cut or silence. */

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { after } from "node:test";

export async function startRelay() {
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    if (!relay.target) return void near.destroy();
    const far = connect(relay.target, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on("data", (chunk) => (relay.bytes += chunk.length)).pipe(to);
      from.on("error", () => undefined).on("close", () => sockets.delete(from) && to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const relay = {
    port: (server.address() as AddressInfo).port,
    /** The port to relay to. While it is 0, connections are refused. */
    target: 0,
    bytes: 0,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    /** The present connections stay open and carry nothing more, not even their closing. */
    silence() {
      for (const socket of sockets) socket.unpipe().unref();
      sockets.clear();
    },
  };
  after(() => {
    relay.cut();
  });
  return relay;
}
