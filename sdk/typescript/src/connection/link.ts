/** One WebSocket to a worker: its frames, its pings and its watchdog. */

import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import WebSocket from "ws";
import { ApiError } from "../client/errors.js";
import { proxyAgent } from "./api.js";
import type { Message } from "./messages.js";

const TICK_MS = 1000;
const MAX_SILENT_TICKS = 20;
/** A frame may have 64 MiB, and a character takes up to three bytes. */
const MAX_FRAME_CHARACTERS = 16 << 20;
/** A step's observations can be far larger than the library's default allows. */
const MAX_INCOMING_BYTES = 500 << 20;

export class Link {
  /** Known once the worker has welcomed it. */
  id: string | undefined;
  /** The worker is stopping, so this link does not count, though it still serves. */
  isLeaving = false;
  /** Resolves with the reason. */
  readonly ended: Promise<Error>;
  readonly #socket: WebSocket;
  #lines: string[] = [];
  #isDraining = false;
  #failure: Error | undefined;

  constructor(
    readonly url: string,
    authorization: string,
    hello: object,
    onMessage: (message: Message) => void,
  ) {
    const options = { agent: proxyAgent(url), perMessageDeflate: false, maxPayload: MAX_INCOMING_BYTES };
    const socket = (this.#socket = new WebSocket(url, { ...options, headers: { authorization } }));
    const watchdog = this.#watch();
    this.ended = new Promise((resolve) => {
      socket.on("close", () => {
        clearInterval(watchdog);
        resolve(this.#failure ?? new Error("the other side closed it"));
      });
    });
    socket.on("error", (error) => (this.#failure ??= error));
    socket.on("unexpected-response", (_, { statusCode = 0 }) => {
      this.cut(new ApiError(statusCode, `in place of a WebSocket at ${url}`));
    });
    socket.on("open", () => {
      socket.send(JSON.stringify({ type: "hello", ...hello }));
    });
    socket.on("message", (frame: Buffer) => {
      try {
        for (const line of frame.toString().split("\n")) {
          if (!line.trim()) continue;
          const message = JSON.parse(line) as Message;
          if (message.type === "ping") this.send('{"type":"pong"}');
          else onMessage(message);
        }
      } catch (cause) {
        this.cut(new Error(`it sent something that is not a message: ${String(cause)}`));
      }
    });
  }

  get isOpen(): boolean {
    return this.id !== undefined && this.#socket.readyState === WebSocket.OPEN;
  }

  /** All that is sent in one turn of the event loop shares a frame. */
  send(line: string): void {
    if (this.#lines.push(line) === 1) setImmediate(this.#flush);
  }

  /** Asks for no more work. The worker closes the link when all that is under way has been stored. */
  drain(): void {
    if (!this.#isDraining) this.send('{"type":"drain"}');
    this.#isDraining = true;
  }

  cut(reason: Error): void {
    this.#failure ??= reason;
    this.#socket.terminate();
  }

  readonly #flush = () => {
    const lines = this.#lines;
    this.#lines = [];
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    let frame = "";
    for (const line of lines) {
      if (frame && frame.length + line.length > MAX_FRAME_CHARACTERS) {
        this.#socket.send(frame);
        frame = "";
      }
      frame += frame ? `\n${line}` : line;
    }
    this.#socket.send(frame);
  };

  /** It counts ticks, so a blocked event loop is only one. It watches bytes, so a slow frame is not silence. */
  #watch(): NodeJS.Timeout {
    let stream: Socket | undefined;
    let heard: number | undefined;
    let silentTicks = 0;
    this.#socket.on("upgrade", ({ socket }) => (stream = socket));
    return setInterval(() => {
      silentTicks = stream?.bytesRead === heard ? silentTicks + 1 : 0;
      heard = stream?.bytesRead;
      if (silentTicks >= MAX_SILENT_TICKS) this.cut(new Error(`nothing came for ${MAX_SILENT_TICKS} seconds`));
    }, TICK_MS);
  }
}
