/** Uploading and downloading files. A thread's token can use all of this but `list`. */

import type { FileInfo, FileRef } from "../resources.js";
import { checkOptions } from "./checks.js";
import { idOf, type TaskRef } from "./tasks.js";
import { type Bytes, isStream, path, type RequestOptions, type Transport } from "./transport.js";

/** A file as a payload names it, as a list gives it, or by its id. */
export type AnyFile = FileRef | FileInfo | string;

export interface FileOptions extends RequestOptions {
  /** The task that the file belongs to. An app's key and a gateway's key need it. */
  task?: TaskRef;
}

export interface UploadOptions extends FileOptions {
  /** By default that of a `File`, or else `file`. */
  name?: string;
  /** By default the type of a `Blob`, or else `application/octet-stream`. */
  media_type?: string;
}

export const fileId = (file: AnyFile): string =>
  typeof file === "string" ? file : "$file" in file ? file.$file : file.id;

/** What an upload is called, and its media type. */
export function describeUpload(data: Bytes, options: UploadOptions = {}): Pick<FileInfo, "name" | "media_type"> {
  const own = (data instanceof Blob ? data : {}) as { name?: string; type?: string };
  const media_type = [options.media_type, own.type].find(Boolean) ?? "application/octet-stream";
  return { name: options.name ?? own.name ?? "file", media_type };
}

export class Files {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** It has no time limit. A stream can be read only once, so its upload is not retried. */
  async upload(data: Bytes, options: UploadOptions = {}): Promise<FileRef> {
    checkOptions(options, ["name", "media_type", "task", "signal"]);
    const { name, media_type } = describeUpload(data, options);
    const { task, signal } = options;
    const { id } = await this.#transport.json<FileInfo>("POST", "/v1/files", {
      query: { name, task_id: task && idOf(task) },
      headers: { "content-type": media_type },
      bytes: await sendable(data),
      // A second copy that nothing names is removed after a day, or with its task.
      retry: true,
      timeoutMs: Infinity,
      signal,
    });
    return { $file: id };
  }

  /** Read the stream to its end, or cancel it. It fails if the connection breaks. */
  stream(file: AnyFile, options?: FileOptions): Promise<ReadableStream<Uint8Array>> {
    return this.#get(file, "", options, (response) => response.body ?? new Blob([]).stream());
  }

  /** The whole file, in memory. It has no time limit, and starts again if the connection breaks. */
  async bytes(file: AnyFile, options?: FileOptions): Promise<Uint8Array> {
    return new Uint8Array(await this.#get(file, "", options, (response) => response.arrayBuffer(), Infinity));
  }

  info(file: AnyFile, options?: FileOptions): Promise<FileInfo> {
    return this.#get(file, "/info", options, (response) => response.json() as Promise<FileInfo>);
  }

  /** A task's files, oldest first. */
  list(task: TaskRef, options?: RequestOptions): AsyncGenerator<FileInfo, void> {
    return this.#transport.items(path`/v1/tasks/${idOf(task)}/files`, {}, options);
  }

  async #get<T>(
    file: AnyFile,
    suffix: string,
    options: FileOptions | undefined,
    read: (response: Response) => T | Promise<T>,
    timeoutMs?: number,
  ): Promise<T> {
    checkOptions(options, ["task", "signal"]);
    const request = { query: { task_id: options?.task && idOf(options.task) }, timeoutMs, signal: options?.signal };
    return this.#transport.send("GET", path`/v1/files/${fileId(file)}` + suffix, request, read);
  }
}

/** `fetch` would send the name of anything that it cannot read, such as `[object Object]`, as if that were the file. */
async function sendable(data: Bytes): Promise<Bytes> {
  // Most browsers cannot send a stream.
  if (isStream(data)) return typeof process === "undefined" ? new Response(data).blob() : data;
  if (typeof data === "string" || data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)) {
    return data;
  }
  throw new TypeError("upload text, bytes, a Blob or a stream");
}
