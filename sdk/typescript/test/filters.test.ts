/** A filter or an option either takes effect or throws. `as never` stands for a caller in plain JavaScript. */

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { Leasehold } from "leasehold";
import { all } from "./support/reading.js";

const openapi = JSON.parse(
  await readFile(new URL("../../../tests/snapshots/openapi.json", import.meta.url), "utf8"),
) as {
  paths: Record<string, { get?: { parameters?: { name: string; in: string }[] } }>;
  components: { schemas: { ReviewFilter: { properties: object } } };
};

function parameters(route: string): string[] {
  const stated = openapi.paths[route]?.get?.parameters ?? [];
  return stated.flatMap((each) => (each.in === "query" ? [each.name] : [])).sort();
}

const unknown = (name: string, known: string[]) => ({
  name: "TypeError",
  message: new RegExp(`\`${name}\`; the known ones are ${known.join(", ")}$`),
});

/** A client whose every list is empty, and the query of each request that it has sent. */
function recording() {
  const queries: object[] = [];
  const record: typeof fetch = (url) => {
    queries.push(Object.fromEntries(new URL(url).searchParams));
    return Promise.resolve(Response.json({ items: [], next_cursor: null }));
  };
  return { client: new Leasehold({ url: "http://127.0.0.1", apiKey: "key", fetch: record }), queries };
}

for (const [listing, typo] of [
  ["tasks", "labels"],
  ["reviews", "task"],
] as const) {
  const known = parameters(`/v1/${listing}`);

  test(`${listing}.list throws at the call on a filter that would be skipped`, () => {
    const { client, queries } = recording();
    const list = (filter: unknown) => () => client[listing].list(filter as never);
    assert.throws(list({ agent: "echo", [typo]: "a" }), unknown(typo, known));
    assert.throws(list({ [typo]: undefined }), unknown(typo, known));
    for (const agent of ["", [], [""]]) assert.throws(list({ agent }), /`agent` is empty/);
    for (const filter of ["", 7, new Map([["agent", "a"]]), new URLSearchParams("agent=a"), Promise.resolve({})]) {
      assert.throws(list(filter), /as a plain object/);
    }
    assert.deepEqual(queries, []);
  });

  test(`${listing}.list sends each filter of the OpenAPI document, and none that is null or undefined`, async () => {
    const { client, queries } = recording();
    const every = Object.fromEntries(known.map((name) => [name, `some ${name}`]));
    await all<unknown>(client[listing].list(every));
    await all<unknown>(client[listing].list({ agent: undefined, status: null as never, cursor: "" }));
    assert.deepEqual(queries, [every, { cursor: "" }]);
  });
}

test("a listing or bulk call refuses an unknown option before any request", async () => {
  const { client, queries } = recording();
  const status = { status: "open" } as never;
  assert.throws(() => client.tasks.list({}, status), unknown("status", ["signal"]));
  assert.throws(() => client.reviews.list({}, status), unknown("status", ["signal"]));
  assert.throws(() => client.tasks.calls("t1", status), unknown("status", ["signal"]));
  assert.throws(
    () => client.tasks.stream("t1", { since: 3 } as never),
    unknown("since", ["after", "deltas", "signal"]),
  );
  await assert.rejects(
    client.tasks.submitBatch([], { idempotency_key: "k" } as never),
    unknown("idempotency_key", ["idempotencyKey", "signal"]),
  );
  await assert.rejects(
    client.apply({}, { dry_run: true } as never),
    unknown("dry_run", ["canary", "dryRun", "prune", "signal"]),
  );
  await assert.rejects(client.request("GET", "/v1/reviews", { params: status } as never), /no option `params`/);
  assert.deepEqual(queries, []);
});

test("request knows exactly the query parameters of the OpenAPI document", async () => {
  const { client, queries } = recording();
  const routes = Object.keys(openapi.paths).filter((route) => parameters(route).length > 0);
  assert(routes.includes("/v1/audit"));
  for (const route of routes) {
    const asked = client.request("GET", route.replaceAll(/\{\w+\}/g, "x") as `/${string}`, { query: { typo: 1 } });
    await assert.rejects(asked, unknown("typo", parameters(route)), route);
  }
  assert.deepEqual(queries, []);
});

test("request checks the filter of a bulk decision", async () => {
  const { client, queries } = recording();
  const approve = (filter: object) =>
    client.request("POST", "/v1/reviews/decisions", { body: { filter, decision: "approve" } });
  const known = Object.keys(openapi.components.schemas.ReviewFilter.properties).sort();
  await assert.rejects(approve({ task: "t1" }), unknown("task", known));
  await assert.rejects(approve({ agent: "" }), /`agent` is empty/);
  assert.equal(queries.length, 0);
  await approve({ task_id: "t1" });
  assert.equal(queries.length, 1);
});

test("request passes any filter but an empty one to a route that it does not know", async () => {
  const { client, queries } = recording();
  await assert.rejects(client.request("GET", "/v1/newer", { query: { colour: "" } }), /`colour` is empty/);
  await client.request("GET", "/v1/newer", { query: { colour: "red" } });
  assert.deepEqual(queries, [{ colour: "red" }]);
});
