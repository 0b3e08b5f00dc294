/** Serves the agents, runs the supervisor once and prints its report. */

import { parseArgs } from "node:util";
import { definitions, Leasehold } from "leasehold";
import { serve } from "leasehold/node";
import { reviewMonitor } from "./agents.js";
import { approvalDesk } from "./approvals.js";
import { startDev } from "./dev.js";
import { startSite } from "./site.js";
import { siteTools } from "./tools.js";

const { values: flags } = parseArgs({ options: { "approve-all": { type: "boolean", default: false } } });
const { APPROVER_API_KEY, REVIEW_SITE_URL } = process.env;

const supervisor = reviewMonitor(siteTools(REVIEW_SITE_URL ?? (await startSite()).url));
const app = { agents: [supervisor] };

const dev = APPROVER_API_KEY ? undefined : await startDev();
// An R3 call needs two people: one owns the task and the other approves.
const owner = dev?.owner ?? new Leasehold();
const approver = dev?.approver ?? new Leasehold({ apiKey: APPROVER_API_KEY });
const served = await serve(app, { port: 0, secret: dev?.secret });
const desk = approvalDesk(approver, flags["approve-all"]);
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => void Promise.resolve(dev?.stop()).then(() => process.exit(130)));
}

try {
  await owner.apply(definitions(app, { url: served.url }));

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
  desk.close();
  await dev?.stop();
  await served.close();
}
