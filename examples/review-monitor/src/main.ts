/** Connects the app, runs the supervisor once and prints its report. */

import { parseArgs } from "node:util";
import { connect, type Connection, Leasehold } from "leasehold";
import { reviewMonitor } from "./agents.js";
import { approvalDesk } from "./approvals.js";
import { startDev } from "./dev.js";
import { startSite } from "./site.js";
import { siteTools } from "./tools.js";

const { values: flags } = parseArgs({ options: { "approve-all": { type: "boolean", default: false } } });
const { APPROVER_API_KEY, REVIEW_SITE_URL } = process.env;

const supervisor = reviewMonitor(siteTools(REVIEW_SITE_URL ?? (await startSite()).url));

const dev = APPROVER_API_KEY ? undefined : await startDev();
// An R3 call needs two people: one owns the task and the other approves.
const owner = new Leasehold({ url: dev?.url, apiKey: dev?.ownerKey });
const approver = new Leasehold({ url: dev?.url, apiKey: dev?.approverKey ?? APPROVER_API_KEY });
const desk = approvalDesk(approver, flags["approve-all"]);
let app: Connection | undefined;

async function stop() {
  desk.close();
  await app?.close();
  await dev?.stop();
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void stop().then(() => process.exit(130)));

try {
  // The owner is an operator, so connecting also applies the definitions.
  app = await connect({ name: "review-monitor", agents: [supervisor], url: dev?.url, apiKey: dev?.ownerKey });

  const task = await owner.tasks.submit(supervisor);
  for await (const { type, data } of owner.tasks.stream(task)) {
    if (type === "review.opened") throw new Error(`task ${task.id} needs a look: ${JSON.stringify(data.reason)}`);
    if (type === "children.spawned") for (const child of data.task_ids as string[]) await desk.attend(child);
  }

  const { status, output, reason } = await owner.tasks.get(task);
  if (!output) throw new Error(`the task has ${status}: ${reason?.message ?? ""}`);
  console.log();
  for (const { review, posted, detail } of output.replies) {
    console.log(`${review} ${posted ? "posted" : "not posted"}: ${detail}`);
  }
  for (const review of output.for_manager) console.log(`${review} is left to a manager`);
} finally {
  await stop();
}
