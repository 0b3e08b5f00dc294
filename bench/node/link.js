// A slow link on loopback, which holds back all that the server says: link.js PORT SERVER_PORT DELAY_MS
import net from "node:net";
import process from "node:process";
import { setTimeout } from "node:timers";

const [port, serverPort, delayMs] = process.argv.slice(2).map(Number);

net
  .createServer({ noDelay: true }, (client) => {
    const server = net.connect({ host: "127.0.0.1", port: serverPort, noDelay: true });
    // Timers of one length fire in the order that they were set.
    const later = (act) => setTimeout(act, delayMs);
    client.pipe(server);
    client.on("error", () => server.destroy());
    server.on("data", (chunk) => later(() => client.write(chunk)));
    server.on("close", () => later(() => client.end()));
    server.on("error", () => client.destroy());
  })
  .listen(port, "127.0.0.1");
