/** Zod schemas, used through the Standard Schema interfaces so that the SDK needs no Zod of its own. */

import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";

/** A schema of Zod 4.2 or later. It reads JSON of the type `Wire`, and gives a `Parsed`. */
export type Schema<Wire = unknown, Parsed = Wire> = StandardSchemaV1<Wire, Parsed> & StandardJSONSchemaV1<Wire, Parsed>;

/** Describes the JSON that the schema accepts, as that is what Leasehold sees. */
export function jsonSchema(schema: Schema, what: string): Record<string, unknown> {
  const converter = (schema["~standard"] as Partial<Schema["~standard"]> | undefined)?.jsonSchema;
  if (!converter) throw new TypeError(`${what} must be a schema of Zod 4.2 or later`);
  try {
    const described = { ...converter.input({ target: "draft-2020-12" }) };
    // Leasehold assumes this draft, and some model APIs refuse the key.
    delete described.$schema;
    return described;
  } catch (cause) {
    throw new TypeError(`${what} has no JSON Schema: ${(cause as Error).message}`, { cause });
  }
}

export type Checked = { value: unknown; problem?: undefined } | { problem: string };

export async function check(schema: Schema | undefined, value: unknown): Promise<Checked> {
  if (!schema) return { value };
  const result = await schema["~standard"].validate(value);
  return result.issues ? { problem: result.issues.slice(0, 3).map(describe).join("; ") } : result;
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
  return keys.length > 0 ? `at /${keys.join("/")}: ${message}` : message;
}
