/** Schemas to put inside your own. This is the only part of the package that imports Zod. */

import { z } from "zod";
import type { TurnInput } from "./conversation.js";
import type { FileRef } from "./resources.js";

/** A parameter, an input, an output or an answer that is a file. */
export const fileRef = z.object({ $file: z.string() }) satisfies z.ZodType<FileRef>;

/** The input of a turn. It gives `text` and `files`, also for a message that has no files. */
export const turnInput = z
  .union([z.string(), z.object({ text: z.string(), files: z.array(fileRef) })])
  .transform((input: TurnInput) => (typeof input === "string" ? { text: input, files: [] } : input));
