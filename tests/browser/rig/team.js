// One tenant and its people. Each test has its own, so none sees another's tasks.

import { client } from "./leasehold.js";
import { until } from "./until.js";

const APPROVER = ["refunds:approve"];
const PEOPLE = {
  ada: { roles: ["member"] },
  grace: { roles: ["admin"], permissions: APPROVER },
  linus: { roles: ["reviewer"], permissions: APPROVER },
};

export async function createTeam({ url, service, stage, openWith }, tenant) {
  const keys = {};
  const api = {};
  async function add(user, grants) {
    const path = `/v1/tenants/${tenant}/users/${encodeURIComponent(user)}`;
    await service("PUT", path, grants);
    keys[user] = await service("POST", `${path}/keys`, {});
    api[user] = client(url, keys[user].key);
  }
  for (const [user, grants] of Object.entries(PEOPLE)) await add(user, grants);

  const team = {
    tenant,
    stage,
    keys,
    api,
    add,

    /** Starts a task of Ada's whose planner follows `script`, and gives its id. */
    async submit(script, { input, ...more } = {}) {
      const ticket = `T-${2041 + stage.scripts.size}`;
      stage.scripts.set(ticket, script);
      return (await api.ada("POST", "/v1/tasks", { agent: "support", input: { ticket, ...input }, ...more })).id;
    },

    /** Sends a message to a thread of `user`, whose turn follows `script`. Gives the turn's task. */
    async say(user, key, content, script) {
      stage.scripts.set(content, script);
      const path = `/v1/threads/${encodeURIComponent(key)}/messages`;
      return (await api[user]("POST", path, { agent: "helper", content })).task_id;
    },

    openReviews: async (query = "") => (await api.grace("GET", `/v1/reviews?status=open&${query}`)).items,

    reviewOf: (task, kind = "") =>
      until(`a review of ${task}`, async () => (await team.openReviews(`task_id=${task}&kind=${kind}`))[0]),

    /** The first review that a new task opens. */
    review: async (script, more) => team.reviewOf(await team.submit(script, more)),

    decide: (user, review, decision, more) =>
      api[user]("POST", `/v1/reviews/${review.id}/decision`, {
        decision,
        expected_version: review.version,
        plan_hash: review.call?.plan_hash,
        ...more,
      }),

    reaches: (id, status) =>
      until(`${id} to be ${status}`, async () => {
        const task = await api.ada("GET", `/v1/tasks/${id}`);
        return task.status === status && task;
      }),

    /** A refund that was sent once, and got no clear answer. */
    async unknownOutcome(script) {
      stage.writeStatus = 502;
      const approval = await team.review(script);
      await team.decide("linus", approval, "approve");
      const review = await team.reviewOf(approval.task_id, "unknown_outcome");
      stage.writeStatus = 200;
      return review;
    },

    /** An event that the webhook was sent once, and did not take. */
    async undelivered() {
      stage.writeStatus = 503;
      const review = await team.review([{ type: "refuse", reason: "Not about an order" }]);
      stage.writeStatus = 200;
      return review;
    },

    async deadLetters(count, agent) {
      stage.isPlannerDown = true;
      const reviews = await Promise.all(Array.from({ length: count }, () => team.review([], { agent })));
      stage.isPlannerDown = false;
      return reviews;
    },

    /** Tasks that wait for their planner, which stays down until `stage.isPlannerDown` is cleared. */
    async outage(count) {
      stage.isPlannerDown = true;
      const ids = await Promise.all(Array.from({ length: count }, () => team.submit([], { agent: "returns" })));
      await until("the tasks to wait for their planner", async () => {
        const { items } = await api.ada("GET", "/v1/tasks?agent=returns");
        return items.every(({ reason }) => reason?.code === "unavailable");
      });
      return ids;
    },

    /** A page at `path`, signed in as `user`. */
    open: (user, path, options) => openWith(keys[user].key, path, options),
  };
  return team;
}

export const reviewPath = (review) => `/console/reviews/${review.id}`;
export const threadPath = (key, owner) => `/console/thread?${new URLSearchParams({ key, owner })}`;
export const taskPath = (id) => `/console/tasks/${id}`;
