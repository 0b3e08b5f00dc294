// The tests that the files in scenarios/ or slow/ declare, for suite.js to run.

export const scenarios = [];

/** A test with a tenant of its own. It also fails if a page breaks the policy, throws, or asks another site. */
export function scenario(name, body, tenant = `team-${scenarios.length}`) {
  scenarios.push({ name, body, tenant });
}
