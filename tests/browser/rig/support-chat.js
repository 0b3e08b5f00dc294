// examples/support-chat on an installation of its own, whose worker a test may kill.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { request as forward } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { client, install } from "./leasehold.js";
import { listen } from "./loopback.js";
import { until } from "./until.js";

const EXAMPLE = new URL("../../../examples/support-chat/", import.meta.url);
const SECRETS = { SHOP_SECRET: "only-leasehold-knows" };

/** Gives the address that one of the example's servers prints, and its later lines as they come. */
async function python(stops, file, argument, env) {
  const options = { env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn("python3", [fileURLToPath(new URL(file, EXAMPLE)), argument], options);
  const [closed, lines] = [once(child, "close"), []];
  stops.push(() => child.kill() && closed);
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  return { url: await until(`${file} to start`, () => lines.shift()), lines };
}

/** Passes on the model's replies, but only as many words as it has been allowed. */
async function valve(model) {
  const changes = new EventEmitter();
  let words = 0;
  const server = await listen(async (request, response) => {
    const reply = await fetch(`${model}/chat/completions`, { method: "POST", body: await text(request) });
    response.writeHead(reply.status, { "content-type": "text/event-stream" });
    for (const frame of (await reply.text()).split(/(?<=\n\n)/)) {
      if (frame.includes('"content"')) {
        while (words === 0) await once(changes, "allowed");
        if (response.destroyed) return;
        words -= 1;
      }
      response.write(frame);
    }
    response.end();
  });
  function allowWords(count) {
    words = count;
    changes.emit("allowed");
  }
  return { ...server, allowWords };
}

export async function startSupportChat(stops) {
  // The API and the shop each need the other's address to start, so the shop is reached through a port that is known first.
  let backend;
  const shop = await listen((request, response) => {
    const { method, headers } = request;
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(forward(backend.url + request.url, { method, headers }, relay).on("error", () => response.destroy()));
  });
  stops.push(shop.stop);
  const model = await valve((await python(stops, "stand_in_model.py", "0")).url);
  stops.push(model.stop);
  const leasehold = await install(SECRETS);
  stops.push(leasehold.stop);

  async function keyOf(user, ...grants) {
    await leasehold.run("user", "set", "--tenant", "dev", "--user", user, ...grants);
    return leasehold.run("key", "create", "--tenant", "dev", "--user", user);
  }
  const staffKey = await keyOf("staff", "--role", "operator", "--role", "admin", "--permission", "refunds:approve");
  const startWorker = () => leasehold.startWorker("--lease", "3s");
  const [url, serviceKey, killWorker] = await Promise.all([
    leasehold.startApi("--cors-origin", shop.url),
    keyOf("shop", "--role", "service"),
    startWorker(),
    leasehold.startReaper(),
  ]);
  backend = await python(stops, "backend.py", "0", { ...SECRETS, LEASEHOLD_URL: url, LEASEHOLD_API_KEY: serviceKey });

  const staff = client(url, staffKey);
  const definitions = (await readFile(new URL("agent.yaml", EXAMPLE), "utf8"))
    .replace("http://127.0.0.1:8000/v1", model.url)
    .replaceAll("http://127.0.0.1:9000", shop.url);
  await staff("PUT", "/v1/definitions", { files: [{ name: "agent.yaml", text: definitions }] });
  const { allowWords } = model;
  return { url, shopUrl: shop.url, refunds: backend.lines, staff, allowWords, killWorker, startWorker };
}
