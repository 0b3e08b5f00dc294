/** Keeps a simulated task's files in memory. */

import { createHash, randomUUID } from "node:crypto";
import { type AnyFile, describeUpload, fileId } from "../client/files.js";
import type { Bytes } from "../client/transport.js";
import type { TaskFiles } from "../serving/files.js";

export type ScriptedFiles = Record<string, string | Uint8Array | Blob>;

async function toFile(data: Bytes, options?: Parameters<TaskFiles["upload"]>[1]): Promise<File> {
  const { name, media_type: type } = describeUpload(data, options);
  return new File([await new Response(data).blob()], name, { type });
}

/** `made` fills with the files that are uploaded. */
export function filesInMemory(given: ScriptedFiles = {}): { files: TaskFiles; made: Record<string, File> } {
  const made: Record<string, File> = {};
  async function find(file: AnyFile): Promise<File> {
    const data = made[fileId(file)] ?? given[fileId(file)];
    if (data === undefined) throw new Error(`the script has no file \`${fileId(file)}\``);
    return toFile(data);
  }
  const files: TaskFiles = {
    async upload(data, options) {
      const id = randomUUID();
      made[id] = await toFile(data, options);
      return { $file: id };
    },
    stream: async (file) => (await find(file)).stream(),
    bytes: async (file) => new Uint8Array(await (await find(file)).arrayBuffer()),
    async info(file) {
      const [{ name, type, size }, bytes] = await Promise.all([find(file), files.bytes(file)]);
      const sha256 = createHash("sha256").update(bytes).digest("hex");
      return { id: fileId(file), name, media_type: type, size, sha256 };
    },
  };
  return { files, made };
}
