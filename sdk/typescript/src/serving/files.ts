/** The files of one task, as its tools and its durable function reach them. */

import type { AnyFile, Files, UploadOptions } from "../client/files.js";
import type { Bytes, RequestOptions } from "../client/transport.js";
import type { FileInfo, FileRef } from "../resources.js";

export interface TaskFiles {
  /** Makes a file of this task. Put what it gives into a result, an output or a call's arguments. */
  upload: (data: Bytes, options?: Omit<UploadOptions, "task">) => Promise<FileRef>;
  stream: (file: AnyFile, options?: RequestOptions) => Promise<ReadableStream<Uint8Array>>;
  bytes: (file: AnyFile, options?: RequestOptions) => Promise<Uint8Array>;
  info: (file: AnyFile, options?: RequestOptions) => Promise<FileInfo>;
}

/** Gives the way to the files of a task that has this owner. It is asked at each use, since most apps need none. */
export type FileSource = (owner: { tenant: string; user: string }) => Pick<Files, keyof TaskFiles>;

export function taskFiles(source: FileSource, { tenant, user }: Parameters<FileSource>[0], task: string): TaskFiles {
  const files = () => source({ tenant, user });
  return {
    upload: async (data, options) => files().upload(data, { ...options, task }),
    stream: async (file, options) => files().stream(file, { ...options, task }),
    bytes: async (file, options) => files().bytes(file, { ...options, task }),
    info: async (file, options) => files().info(file, { ...options, task }),
  };
}
