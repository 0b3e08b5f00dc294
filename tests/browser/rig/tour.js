// A busy day's worth of tasks, and the address of every kind of page that shows them.

import { reviewPath, taskPath, threadPath } from "./team.js";
import { until } from "./until.js";
import { ask, call, finish, refund } from "./world.js";

const LOST_PARCEL = [
  { ...call("get_order", { id: "A-1042" }), summary: "Looking up the order." },
  {
    ...refund({ cents: 18900, reason: "Parcel lost in transit" }),
    summary: "The carrier confirms that the parcel is lost and nothing has been refunded, so the full price is due.",
  },
];

const NESTED = { lines: [{ item: { name: "Kettle", tags: ["steel", "1.7 l"] }, count: 2 }], gift: null };

export const ADDRESS = {
  type: "object",
  required: ["zip", "speed", "cents"],
  properties: {
    zip: { type: ["string", "null"], title: "Postcode" },
    speed: {
      title: "Speed",
      oneOf: [
        { const: 1, title: "Next day" },
        { const: 5, title: "Within a week" },
      ],
    },
    cents: { type: "integer", minimum: 1, title: "Postage", description: "In cents." },
    lines: { type: "array", title: "Street", items: { type: "string" } },
  },
};

export async function tour(team) {
  const input = { message: "My grinder never arrived. Can I have my money back?" };
  const approval = await team.review(LOST_PARCEL, { input, labels: { customer: "42" } });
  const first = await team.review([refund({ order: "A-0977", cents: 4500, reason: "包裹破损，客户要求退款" })]);
  await team.decide("linus", first, "revise", { arguments: { ...first.call.arguments, cents: 2250 } });
  const steps = ["Look up the three open orders", "Refund the two that were lost", "Write to the customer"];
  const reviews = {
    approval,
    revision: await team.reviewOf(first.task_id),
    closed: first,
    question: await team.review([ask("Replace the kettle or refund it?", { enum: ["replace", "refund"] })]),
    plan: await team.review([{ type: "plan", steps }], { agent: "claims" }),
    "unknown-outcome": await team.unknownOutcome([refund({ order: "A-1011", cents: 3200 })]),
    limit: await team.review([{ type: "continue" }], { budget: { max_steps: 1 } }),
    handoff: await team.review([call("close_account", { customer: "c_8841" })]),
    unwieldy: await team.review([refund({ order: "8".repeat(150), ["x".repeat(80)]: NESTED, reason: " lo\u200bst " })]),
    compensation: await failedUndo(team),
    undelivered: await team.undelivered(),
    "dead-letter": (await team.deadLetters(3, "billing"))[0],
  };

  const children = [1, 2].map((number) => ({ agent: "billing", input: { ticket: `invoice-${number}` } }));
  const done = await team.review([{ type: "spawn", children }, ...LOST_PARCEL], { input });
  await team.decide("linus", done, "approve");
  await team.reaches(done.task_id, "succeeded");

  return {
    inbox: "/console",
    ...Object.fromEntries(Object.entries(reviews).map(([name, review]) => [name, reviewPath(review)])),
    retry: "/console/retry?agent=billing",
    tasks: "/console/tasks",
    "found-tasks": "/console/tasks?label=customer&label=customer%3D42",
    "cancel-all": "/console/actions?label=customer%3D42&action=cancel",
    "no-tasks": "/console/tasks?status=cancelled",
    "waiting-task": taskPath(approval.task_id),
    "ended-task": taskPath(done.task_id),
    submit: "/console/submit?agent=billing",
    overview: "/console/overview",
    definitions: "/console/definitions",
    audit: "/console/audit",
    history: "/console/history",
    search: "/console/search?q=4",
    users: "/console/users",
    user: "/console/user?name=linus",
    calls: `${taskPath(done.task_id)}/calls`,
    "failed-undo": taskPath(reviews.compensation.task_id),
    form: reviewPath(await team.review([ask("Where should it go?", ADDRESS)])),
    "not-found": taskPath("nothing"),
    "sign-in": "/console/sign-in",
  };
}

/** Two tasks whose voucher failed but may have been sent. One proposes it again, and the other a refund. */
export async function unconfirmedWrites(team) {
  const voucher = (customer) => call("send_voucher", { customer, cents: 500 });
  const repeat = await team.review([voucher("c_17"), voucher("c_17")]);
  const approval = await team.review([voucher("c_42"), refund()]);
  for (const name of ["parcel_found", "customer_replied", "customer_replied"]) {
    await team.api.ada("POST", `/v1/tasks/${approval.task_id}/signals/${name}`, {});
  }
  const paths = {
    "repeated-write": reviewPath(repeat),
    "approval-after-unconfirmed": reviewPath(approval),
    "unconfirmed-task": taskPath(approval.task_id),
  };
  return { repeat, paths };
}

/** One payout that needed nobody, one that needs two votes and passes an allowance, and one after an untrusted read. */
export async function payouts(team) {
  const pay = (supplier, cents) => call("pay_supplier", { supplier, cents });
  await team.reaches(await team.submit([pay("Brightside Roasters", 40000)]), "succeeded");
  const large = await team.review([pay("Brightside Roasters", 75000)]);
  const prompted = await team.review([call("read_invoice", { id: "I-77" }), pay("Northwind Cups", 900)]);
  const paths = { votes: reviewPath(large), untrusted: reviewPath(prompted), allowances: "/console/overview" };
  return { large, prompted, paths };
}

/** Grace's threads and memories. In one thread a refund waits, and the other has long words. */
export async function conversations(team) {
  await team.api.grace("PUT", "/v1/memories/language", { content: "Writes in German, and prefers short answers." });
  await team.api.grace("PUT", `/v1/memories/${"n".repeat(60)}`, { content: "8".repeat(150) });
  const long = "k".repeat(100);
  await team.say("grace", long, "9".repeat(200), [finish("Two lines,\nand 两个词.")]);
  const answer = "The carrier lost it on 12 March. I can send another, or pay you back.";
  await team.say("grace", "order-1042", "Where is my grinder?", [finish(answer)]);
  await until("the answer", async () => (await team.api.grace("GET", "/v1/threads/order-1042")).turn === null);
  await team.reviewOf(await team.say("grace", "order-1042", "Pay me back, please.", [refund()]));
  return {
    threads: "/console/threads",
    "no-threads": "/console/threads?owner=linus",
    thread: threadPath("order-1042", "grace"),
    "unwieldy-thread": threadPath(long, "grace"),
  };
}

async function failedUndo(team) {
  const task = await team.submit([call("add_note", { text: "Promised a voucher" })]);
  await team.reaches(task, "succeeded");
  team.stage.writeStatus = 409;
  const review = await team.reviewOf((await team.api.ada("POST", `/v1/tasks/${task}/compensate`)).id);
  team.stage.writeStatus = 200;
  return review;
}
