/** Connecting through a reverse proxy and through a forward one. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { startReceiver, startStage } from "../support/apps.js";

// The name resolves nowhere, so only the forward proxy can reach it. That leads to nginx, which leads to both roles.
const PUBLIC = "leasehold.invalid";
const { fleet, ada, spawnShop, output } = await startStage({
  apiFlags: ["--connect-url", `ws://${PUBLIC}/v1/connect`],
});
const receiver = await startReceiver();

/** Gives the path of the socket on which it listens. */
async function startNginx(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "leasehold-nginx-"));
  after(() => rm(folder, { recursive: true }));
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${folder};`);
  const configuration = `
    daemon off; master_process off; pid ${folder}/pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      server {
        listen unix:${folder}/socket;
        location / { proxy_pass ${fleet.url}; }
        location = /v1/connect {
          proxy_pass http://127.0.0.1:${await fleet.worker.port};
          proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection upgrade;
        }
      }
    }`;
  await writeFile(join(folder, "nginx.conf"), configuration);
  const env = { PATH: `${process.env.PATH ?? ""}:/usr/sbin` };
  const nginx = spawn("nginx", ["-e", "stderr", "-c", join(folder, "nginx.conf")], { env, stdio: "inherit" });
  fleet.adopt(nginx);
  await once(nginx, "spawn");
  return join(folder, "socket");
}

test("an app connects through HTTP_PROXY and nginx", async () => {
  const nginx = await startNginx();
  const tunnels = new Set<string | undefined>();
  const proxy = createServer().on("connect", (request, near) => {
    tunnels.add(request.url);
    const far = connect(nginx, () => {
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      near.pipe(far).pipe(near);
    });
    far.on("error", () => near.destroy());
    near.on("error", () => far.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");

  const HTTP_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  await spawnShop({ RECEIVER: receiver.url, LEASEHOLD_URL: `http://${PUBLIC}`, HTTP_PROXY });
  assert.equal(await output(await ada.tasks.submit("shop", "far")), "paid");
  assert.deepEqual(receiver.of("far"), ["first", "second", "pay", "last"]);
  assert.deepEqual([...tunnels], [`${PUBLIC}:80`]);
});
