/** Reads a duration as definitions write it. */

import type { Duration } from "../resources.js";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/g;

/** A number is in milliseconds already. */
export function milliseconds(duration: Duration | number): number {
  if (typeof duration === "number" && Number.isFinite(duration)) return duration;
  const text = String(duration);
  if (!text || text.replace(PART, "")) throw new TypeError(`"${text}" is not a duration such as 500ms, 30s or 7d`);
  return [...text.matchAll(PART)].reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
}
