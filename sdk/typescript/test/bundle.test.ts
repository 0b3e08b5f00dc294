/** What an edge runtime gets when it bundles the built package. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

test("a bundle for an edge runtime needs no sockets, no files and no AI SDK", async () => {
  const { metafile } = await build({
    entryPoints: [fileURLToPath(new URL("../dist/index.js", import.meta.url))],
    bundle: true,
    format: "esm",
    platform: "browser",
    external: ["node:*"],
    metafile: true,
    write: false,
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports);
  const loaded = (kind: string) => [...new Set(imports.filter((each) => each.kind === kind).map(({ path }) => path))];
  assert.deepEqual(loaded("import-statement").sort(), ["node:buffer", "node:crypto", "node:timers/promises"]);
  assert.deepEqual(loaded("dynamic-import"), ["node:async_hooks"]);
  assert.doesNotMatch(Object.keys(metafile.inputs).join(" "), /node_modules\/(ws|ai)\//);
});
