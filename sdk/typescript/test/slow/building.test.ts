/** The commands of the guide and of the example's README. Each compiles the SDK again. */

import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { startSite } from "../../../../examples/review-monitor/src/site.js";
import { example, report, sdk } from "../support/example.js";
import { createDatabase, run } from "../support/fleet.js";

test("the guide's commands pack the file that it then installs", async () => {
  const folder = await mkdtemp(join(tmpdir(), "leasehold-guide-"));
  after(() => rm(folder, { recursive: true }));
  const checkout = join(sdk, "../..");
  const guide = await readFile(join(checkout, "docs/typescript.md"), "utf8");
  // The last command, `npm install`, needs a registry. example.test.ts installs the package without one.
  const [, commands, packed] = /```sh\n([^`]+)npm install \.\/(\S+)/.exec(guide) ?? [];
  assert(commands && packed);
  const script = commands.replace("/path/to/leasehold", '"$1"');
  await run("bash", ["-e", "-c", script, "bash", checkout], { cwd: folder });
  assert.deepEqual((await readdir(folder)).sort(), [packed, "package.json"]);
});

test("one command runs the example, and a rejected draft is not posted", async () => {
  const site = await startSite();
  const env = { ...process.env, DATABASE_URL: await createDatabase(), REVIEW_SITE_URL: site.url };
  const running = run(join(example, "run"), [], { env });
  running.child.stdin?.end("y\nn\ny\n");
  assert.deepEqual(report((await running).stdout), ["r1 posted", "r2 not posted", "r4 posted", "r3 is left"]);
  assert.deepEqual(
    site.replies.map(({ review }) => review),
    ["r1", "r4"],
  );
});
