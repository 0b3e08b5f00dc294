/** Values as a task's record holds them. */

import { createHash } from "node:crypto";

/** What is left of a `T` after a round trip through JSON. A `Date`, for example, becomes a string. */
export type Recorded<T> = unknown extends T
  ? T
  : T extends { toJSON(): infer Json }
    ? Json
    : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
      ? Record<string, never>
      : T extends (...args: never[]) => unknown
        ? undefined
        : T extends object
          ? { [Key in keyof T]: Recorded<T[Key]> }
          : T;

/** A copy as a replay would read it. It throws on what JSON cannot hold, such as a BigInt or a cycle. */
export function roundTrip(value: unknown): unknown {
  const text = JSON.stringify(value) as string | undefined;
  // Leasehold replaces half of a surrogate pair, which `slice` often leaves. Only such a half is written as an escape.
  const stored = text?.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length > 2 ? "\ufffd" : escape));
  return stored === undefined ? undefined : JSON.parse(stored);
}

/** The order of an object's keys does not count. */
export function digest(value: unknown): string {
  const text = JSON.stringify(value ?? null, (_, part: unknown) =>
    part && typeof part === "object" && !Array.isArray(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
  return createHash("sha256").update(text).digest("base64url").slice(0, 16);
}

/** A UUID that depends only on the seed. */
export function derivedUuid(seed: string): string {
  const hex = createHash("sha256").update(seed).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
