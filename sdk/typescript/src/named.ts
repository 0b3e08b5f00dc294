/** A tool or an agent may be given as its declaration, or by its name. */

export type Named = string | { name: string };

export const nameOf = (named: Named): string => (typeof named === "string" ? named : named.name);
