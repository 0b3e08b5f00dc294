/** examples/review-monitor, as a user of the package would run it. The SDK must have been built. */

import assert from "node:assert/strict";
import { cp, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Leasehold } from "leasehold";
import { startSite } from "../../../examples/review-monitor/src/site.js";
import { example, report, sdk } from "./support/example.js";
import { kill, run, startFleet } from "./support/fleet.js";
import { all } from "./support/reading.js";

/** Gives a folder outside the checkout with the example, compiled against the packed SDK. */
async function installPacked(): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "leasehold-packed-")));
  after(() => rm(folder, { recursive: true }));
  // Copied in, so that no registry is needed. npm removes whichever of them nothing declares.
  const { stdout: paths } = await run("npm", ["ls", "--omit", "dev", "--omit", "peer", "--all", "--parseable"], {
    cwd: sdk,
  });
  const needed = paths.match(/(?<=node_modules\/).+/g) ?? [];
  for (const name of new Set([...needed, "zod", "@types/node", "undici-types"])) {
    await run("mkdir", ["-p", join(folder, "node_modules", name)]);
    await run("cp", ["-R", `${join(sdk, "node_modules", name)}/.`, join(folder, "node_modules", name)]);
  }
  for (const name of ["src", "tsconfig.json"]) await cp(join(example, name), join(folder, name), { recursive: true });

  const packed = await run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], { cwd: sdk });
  const manifest = JSON.parse(await readFile(join(example, "package.json"), "utf8")) as {
    dependencies: Record<string, string>;
    devDependencies: Record<string, string>;
  };
  manifest.dependencies.leasehold = `file:${packed.stdout.trim()}`;
  delete manifest.devDependencies.tsx;
  await writeFile(join(folder, "package.json"), JSON.stringify(manifest));
  await run("npm", ["install", "--offline", "--include", "dev", "--no-audit"], { cwd: folder });
  await run(join(sdk, "node_modules/.bin/tsc"), ["--noEmit", "false", "--outDir", "dist"], { cwd: folder });
  assert((await realpath(join(folder, "node_modules/leasehold"))).startsWith(folder));
  return folder;
}

test("the packed package posts each reply once, though a worker is killed in the middle of one", async () => {
  const fleet = await startFleet();
  const [folder, apiKey, approverKey] = await Promise.all([
    installPacked(),
    fleet.createKey("shop", "ada", ["member", "operator"], ["reviews:read", "replies:draft"]),
    fleet.createKey("shop", "rex", ["reviewer"], ["replies:approve"]),
  ]);
  const site = await startSite(async ({ review }) => {
    if (review !== "r2" || fleet.worker.killed) return;
    await kill(fleet.worker);
    await fleet.expireLeases();
    fleet.startWorker();
  });

  const env = {
    LEASEHOLD_URL: fleet.url,
    LEASEHOLD_API_KEY: apiKey,
    APPROVER_API_KEY: approverKey,
    REVIEW_SITE_URL: site.url,
  };
  const { stdout } = await run(process.execPath, ["dist/main.js", "--approve-all"], { cwd: folder, env });

  assert.deepEqual(report(stdout), ["r1 posted", "r2 posted", "r4 posted", "r3 is left"]);
  assert.deepEqual(
    site.replies.map(({ tenant, review }) => `${tenant}/${review}`),
    ["shop/r1", "shop/r2", "shop/r4"],
  );
  assert.equal(fleet.worker.signalCode, "SIGKILL");

  const { tasks } = new Leasehold({ url: fleet.url, apiKey: approverKey });
  const drafters = await all(tasks.list({ agent: "reply_drafter" }));
  const struck = drafters.find(({ input }) => (input as { id: string }).id === "r2");
  assert(struck);
  // The app's late reply and the lookup race to settle it.
  const story = ["call.dispatched", "lease.lost", "call.settled"];
  const events = (await all(tasks.stream(struck))).map(({ type }) => type);
  assert.deepEqual(
    events.filter((type) => story.includes(type)),
    story,
  );
  const [call] = await all(tasks.calls(struck));
  assert.equal(call?.idempotency_key, site.replies[1]?.key);
  assert.deepEqual(call?.receipt, { id: "reply-2", review: "r2", text: site.replies[1]?.text });
});
