// The user's process under DBOS, which takes tasks over HTTP and runs them from a queue: dbos.js PORT DATABASE POLL_MS
import process from "node:process";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { serve } from "./json.js";
import { payloadOf } from "./step.js";

const [port, database, pollMs] = process.argv.slice(2);

async function run(input) {
  for (let step = 1; step <= input.steps; step++) await DBOS.runStep(async () => payloadOf(step), { name: "step" });
  return "succeeded";
}
const workflow = DBOS.registerWorkflow(run, { name: "plain" });

DBOS.setConfig({
  name: "bench",
  applicationVersion: "bench",
  executorID: port,
  systemDatabaseUrl: database,
  systemDatabasePoolSize: 8,
  enableOTLP: false,
  logLevel: "error",
});
await DBOS.launch();
await DBOS.registerQueue("tasks", { workerConcurrency: 500, minPollingIntervalMs: Number(pollMs) });

serve(port, async (request, task) => {
  if (task) return { id: (await DBOS.startWorkflow(workflow, { queueName: "tasks" })(task.input)).workflowID };
  const id = request.url.split(/[/?]/)[3];
  return { status: await DBOS.getResult(id, { pollingIntervalMs: Number(pollMs) }) };
});
