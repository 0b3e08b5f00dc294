/** Refuses a filter or an option that would be skipped, since the call would then reach more than was meant. */

const PAGING = ["limit", "cursor"];
const TASK_FILTERS = ["status", "agent", "label", "since", "before", "parent_id", "tenant"];
const REVIEW_FILTERS = [
  "status",
  "kind",
  "task_id",
  "agent",
  "reason",
  "destination",
  "decided_by",
  "for",
  "since",
  "before",
  "tenant",
];
const AUDIT_FILTERS = ["actor", "action", "outcome", "task_id", "tool", "since", "before"];

/** The query parameters of each GET route that has any. A test holds them against the OpenAPI document. */
const QUERIES: [RegExp, string[]][] = [
  [/^\/v1\/tasks$/, [...TASK_FILTERS, ...PAGING]],
  [/^\/v1\/tasks\/[^/]+$/, ["wait"]],
  [/^\/v1\/tasks\/[^/]+\/(calls|files)$/, PAGING],
  [/^\/v1\/tasks\/[^/]+\/events$/, ["deltas", ...PAGING]],
  [/^\/v1\/tasks\/[^/]+\/transcript$/, ["step", "raw"]],
  [/^\/v1\/threads(\/[^/]+\/messages)?$/, ["owner", ...PAGING]],
  [/^\/v1\/threads\/[^/]+$/, ["owner"]],
  [/^\/v1\/threads\/[^/]+\/events$/, ["owner", "cursor"]],
  [/^\/v1\/files\/[^/]+(\/info)?$/, ["task_id"]],
  [/^\/v1\/reviews$/, [...REVIEW_FILTERS, ...PAGING]],
  [/^\/v1\/allowances$/, ["name", "key", ...PAGING]],
  [/^\/v1\/audit$/, [...AUDIT_FILTERS, ...PAGING]],
  [/^\/v1\/audit\/export$/, [...AUDIT_FILTERS, "format"]],
  [/^\/v1\/stats$/, ["since", "tenant", "by", "agent"]],
  [/^\/v1\/agents\/[^/]+\/compare$/, ["from", "to", "since", "shadows"]],
  [/^\/v1\/definitions\/[^/]+\/[^/]+$/, ["version"]],
  [/^\/v1\/schedules$/, PAGING],
  [/^\/v1\/tenants\/[^/]+\/users(\/[^/]+\/keys)?$/, PAGING],
];

export function checkOptions(options: unknown, known: string[]): void {
  checkKeys("option", options, known);
}

/** A route that is newer than this SDK may have any parameters, so there only the values are checked. */
export function checkQuery(route: string, query: unknown): void {
  checkFilter(query, QUERIES.find(([pattern]) => pattern.test(route))?.[1]);
}

/** A bulk decision or action has its filter in the body. */
export function checkBody(route: string, body: unknown): void {
  const filter = (body as { filter?: unknown } | null)?.filter;
  if (route === "/v1/reviews/decisions") checkFilter(filter, REVIEW_FILTERS);
  if (route === "/v1/tasks/actions") checkFilter(filter, TASK_FILTERS);
}

function checkFilter(filter: unknown, known: string[] | undefined): void {
  checkKeys("filter", filter, known);
  for (const [name, value] of Object.entries(filter ?? {})) {
    // An empty array is sent as an empty string too. An empty cursor means the first page, which widens nothing.
    const isEmpty = String(value) === "" || (Array.isArray(value) && value.includes(""));
    if (isEmpty && name !== "cursor") {
      throw new TypeError(`the filter \`${name}\` is empty, which would match everything; leave it out`);
    }
  }
}

function checkKeys(kind: "filter" | "option", given: unknown, known: string[] | undefined): void {
  if (given == null) return;
  // A Map, a URLSearchParams or a promise has no keys of its own, so it would pass for an empty object.
  const type = Object.prototype.toString.call(given).slice("[object ".length, -1);
  if (type !== "Object") throw new TypeError(`pass the ${kind}s as a plain object, not as ${type}`);
  if (!known) return;
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`there is no ${kind} \`${unknown}\`; the known ones are ${known.toSorted().join(", ")}`);
  }
}
