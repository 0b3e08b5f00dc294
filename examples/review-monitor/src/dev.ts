/** Runs a throwaway `leasehold dev`. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export async function startDev() {
  const folder = await mkdtemp(join(tmpdir(), "review-monitor-"));
  // Under root, Postgres runs as another user, who must get through this folder.
  await chmod(folder, 0o711);
  const program = process.env.LEASEHOLD_BIN ?? "leasehold";
  const dev = spawn(program, ["dev", "--listen", "127.0.0.1:0", "--data-dir", folder, "--log-level", "error"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(dev, "close").catch(() => undefined);
  const stop = async () => {
    dev.kill();
    await ended;
    await rm(folder, { recursive: true, force: true });
  };

  for await (const line of createInterface(dev.stdout)) {
    const url = /^LEASEHOLD_URL=(.+)/.exec(line)?.[1];
    if (!url) continue;
    const key = (user: string) => readFile(join(folder, `${user}.key`), "utf8");
    return { url, ownerKey: await key("dev"), approverKey: await key("reviewer"), stop };
  }
  await stop();
  throw new Error(`\`${program} dev\` did not start: put leasehold on PATH, or its path in LEASEHOLD_BIN`);
}
