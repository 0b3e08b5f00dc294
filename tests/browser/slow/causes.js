// The cause of a failure comes first, and nothing that matters is left out unsaid.

import assert from "node:assert/strict";
import { card, follow, heading, main, navigating, press, unfold } from "../rig/browser.js";
import { startRig, stopAll } from "../rig/index.js";
import { listen } from "../rig/loopback.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { call, refund } from "../rig/world.js";

const reads = (count) => ({
  type: "call_tools",
  calls: Array.from({ length: count }, (_, id) => ({
    tool: "get_order",
    arguments: { id: `A-${id}-${Math.random()}` },
  })),
});
const FAIL = { type: "fail", reason: "The ledger is closed" };

scenario("of 261 calls the failed one comes first, above a long input, and all can be reached", async ({ team }) => {
  team.stage.writeStatus = 402;
  const script = [...Array.from({ length: 13 }, () => reads(20)), call("add_note", { text: "Hello" }), FAIL];
  const more = { input: { message: "A long story.\n".repeat(500) }, budget: { max_tool_calls: 300 } };
  const task = await team.submit(script, more);
  await team.reaches(task, "failed");
  const page = await team.open("ada", taskPath(task));
  assert.ok((await page.getByText(FAIL.reason).first().boundingBox()).y < 400);
  assert.match(await card(page, "What went wrong"), /add_note.*402/s);
  assert.match(await main(page), /Show all 7,\d{3} bytes.*Not all of its 261 calls/s);
  assert.match(await card(page, "Steps"), /Model or planner.*Tools.*Step 15/s);

  while (await page.getByRole("link", { name: "Earlier" }).count()) await follow(page, "Earlier");
  assert.match(await card(page, "Timeline"), /Submitted/);
  await follow(page, "All calls");
  let count = await page.locator(".call").count();
  while (await page.getByRole("link", { name: "Next page" }).count()) {
    await follow(page, "Next page");
    count += await page.locator(".call").count();
  }
  assert.equal(count, 261);
});

scenario(
  "of 50 children the failed one is shown, a filter keeps their parent, and cost counts once",
  async ({ team }) => {
    team.stage.scripts.set("invoice-0", [FAIL]);
    const children = Array.from({ length: 50 }, (_, at) => ({ agent: "billing", input: { ticket: `invoice-${at}` } }));
    const task = await team.submit([{ type: "spawn", children }], { budget: { max_steps: 100 } });
    await team.reaches(task, "succeeded");
    await team.reaches(await team.submit([FAIL], { agent: "billing" }), "failed");
    const page = await team.open("grace", taskPath(task));
    assert.match(await card(page, "Children"), /^Children\s+failed billing.*of 50, of which 1 did not end well/is);
    await follow(page, "All children");
    await page.getByLabel("Status").selectOption("failed");
    await press(page, "Filter");
    assert.equal(await page.locator("a.row").count(), 1);

    // Each of the 53 steps cost 0.0073.
    await page.goto("/console/overview");
    const costs = await page.getByRole("region", { name: "By agent" }).locator("td:last-child").allInnerTexts();
    assert.deepEqual(costs.sort(), ["0.0073", "0.3796"]);
  },
);

scenario("an approver sees an earlier refund behind many reads, and how many are left out", async ({ team }) => {
  const first = await team.review([refund({ cents: 700 }), reads(12), refund()]);
  await team.decide("linus", first, "approve");
  const page = await team.open("linus", reviewPath(await team.reviewOf(first.task_id)));
  assert.match(await card(page, "What led to it"), /Every write.*700.*receipt-1.*leaves out 4 earlier calls/s);
});

scenario("an undelivered event stands beside a task's own reason", async ({ team }) => {
  const page = await team.open("ada", taskPath((await team.undelivered()).task_id));
  assert.match(await main(page), /Not about an order.*Events that were not delivered/s);
});

scenario("the dead letters of one service are retried without those of another", async ({ t, rig, team }) => {
  const services = [];
  for (const name of ["mail", "ledger"]) {
    const service = { name, status: 503, taken: 0 };
    const server = await listen((_, response) => {
      service.taken += service.status === 200;
      response.writeHead(service.status, { "content-type": "application/json" }).end("{}");
    });
    t.after(server.stop);
    services.push(Object.assign(service, server));
  }
  const tool = ({ name, url }) =>
    `
  ${name}:
    description: Looks something up.
    risk: R0
    retry: { max_attempts: 1 }
    http: { method: GET, url: "${url}" }`;
  await rig.apply(`tools:${services.map(tool).join("")}
agents:
  clerk: { planner: { http: { url: "WORLD/plan" } }, tools: [mail, ledger], retry: { max_attempts: 1 } }`);
  const reviews = [];
  for (const { name } of services) reviews.push(await team.review([call(name, {})], { agent: "clerk" }));
  assert.deepEqual(
    reviews.map(({ kind, reason }) => `${kind} ${reason.code}`),
    Array(2).fill("dead_letter server_error"),
  );
  for (const service of services) service.status = 200;

  const page = await team.open("linus", "/console");
  const group = page.getByRole("row", { name: new URL(services[0].url).host });
  await navigating(page, () => group.getByRole("link", { name: "Retry all" }).click());
  await press(page, "Retry 1 dead letter");
  await team.reaches(reviews[0].task_id, "succeeded");
  assert.deepEqual([await team.openReviews(), services.map(({ taken }) => taken)], [[reviews[1]], [1, 0]]);
});

scenario("a retired agent's dead letter is not offered an upgrade, and a bulk retry says why", async ({ t }) => {
  // Pruning would retire the other tests' agents, so it has an installation of its own.
  const stops = [];
  t.after(() => stopAll(stops));
  const rig = await startRig(stops);
  const { team } = await rig.visit("retired");
  const [review] = await team.deadLetters(1, "billing");
  await rig.apply(`agents: { other: { planner: { http: { url: "WORLD/plan" } } } }`, { prune: true });
  const page = await team.open("linus", reviewPath(review));
  assert.equal(await page.getByLabel("current version").count(), 0);
  await page.goto("/console/retry?agent=billing");
  await page.getByLabel("current version").check();
  await press(page, "Retry 1 dead letter");
  assert.equal(await heading(page), "Nothing was retried");
  assert.match(await page.getByRole("alert").innerText(), /no current version to upgrade to/);
});

scenario("a failed workflow is forked from the step that failed", async ({ rig, team }) => {
  await rig.apply(`agents:
  noter:
    tools: [get_order, add_note]
    planner: { workflow: [{ call: get_order, with: { id: A-1 } }, { call: add_note, with: { text: Hello } }] }`);
  team.stage.writeStatus = 402;
  const task = await team.submit([], { agent: "noter" });
  await team.reaches(task, "failed");
  team.stage.writeStatus = 200;
  const page = await team.open("ada", taskPath(task));
  await unfold(page, "Fork");
  await press(page, "Fork the task");
  await team.reaches(page.url().split("/").at(-1), "succeeded");
  assert.equal(team.stage.writes.length, 2);
});
