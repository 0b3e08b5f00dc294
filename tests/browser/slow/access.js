// What a visitor is offered, and what they keep, as their access changes.

import assert from "node:assert/strict";
import { button, heading, main, navigating, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { PATIENCE_MS } from "../rig/until.js";
import { refund } from "../rig/world.js";

const setGrants = (team, user, grants) => team.api.grace("PUT", `/v1/tenants/${team.tenant}/users/${user}`, grants);

scenario("a note outlives the end of its session", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("linus", reviewPath(review));
  await page.getByLabel("Note").fill("Carrier confirmed");
  await page.context().clearCookies();
  await page.getByLabel("API key").fill(team.keys.linus.key);
  await press(page, "Sign in");
  assert.equal(await page.getByLabel("Note").inputValue(), "Carrier confirmed");
  await press(page, "Approve");
  await team.reaches(review.task_id, "succeeded");
  assert.equal((await team.api.grace("GET", `/v1/reviews/${review.id}`)).note, "Carrier confirmed");
  assert.equal(team.stage.writes.length, 1);
});

scenario("a page goes once access is lost, and a deactivated user's session does not come back", async ({ team }) => {
  const page = await team.open("linus", reviewPath(await team.review([refund({ order: "PRIVATE" })])));
  await setGrants(team, "linus", { roles: ["member"] });
  await page.getByRole("heading", { name: "There is nothing here" }).waitFor();
  assert.doesNotMatch(await page.content(), /PRIVATE/);

  await setGrants(team, "linus", { roles: ["member"], active: false });
  await setGrants(team, "linus", { roles: ["member"] });
  await page.goto("/console");
  assert.equal(await heading(page), "Sign in");
});

scenario("a service is told that the console is not for it", async ({ rig, team }) => {
  const who = ["--tenant", team.tenant, "--user", "backend"];
  await rig.leasehold.run("user", "set", ...who, "--role", "service");
  team.keys.backend = { key: await rig.leasehold.run("key", "create", ...who) };
  const page = await team.open("backend", "/console");
  assert.match(await main(page), /no role that the console serves/);
  await press(page, "Sign out");
  assert.equal(await heading(page), "Sign in");
});

scenario("users and keys are managed by commands that have only a key", async ({ rig, team }) => {
  const run = (...args) => rig.leasehold.runThroughApi(rig.url, team.keys.grace.key, ...args);
  await run("user", "set", "--user", "barbara", "--role", "auditor");
  await run("key", "create", "--user", "barbara", "--name", "laptop");
  assert.match(await run("user", "list"), /barbara.*auditor/);
  assert.match(await main(await team.open("grace", "/console/user?name=barbara")), /laptop/);
});

scenario(
  "an operator is offered no label filter, and no run of a schedule whose owner is inactive",
  async ({ rig, team, openAsOperator }) => {
    const page = await openAsOperator("/console/tasks");
    assert.equal(await page.getByRole("textbox", { name: "Label" }).count(), 0);
    assert.equal((await page.goto("/console/search?q=customer")).status(), 200);

    await rig.apply(`schedules:
  yule: { cron: "0 0 24 12 *", tenant: ${team.tenant}, user: ada, agent: billing, input: { ticket: yule } }`);
    await setGrants(team, "ada", { roles: ["member"], active: false });
    await page.goto("/console/definitions");
    const row = page.getByRole("row", { name: "yule" });
    assert.equal(await button(row, "Run now").count(), 0);
    assert.match(await row.innerText(), /active/);
    await navigating(page, () => button(row, "Pause").click());
    assert.ok((await row.boundingBox()).y < page.viewportSize().height, "the page stays at the schedule");
  },
);

scenario("Escape closes a popover, a refused one keeps its text, and Back after a refusal works", async ({ team }) => {
  const task = await team.submit([]);
  await team.reaches(task, "succeeded");
  const page = await team.open("ada", taskPath(task));
  await page.getByText("Fork…").click();
  await page.getByLabel("Version").fill("99");
  await press(page, "Fork the task");
  await team.api.linus("POST", `/v1/tasks/${task}/feedback`, { score: 1, note: "Well done" });
  // The page of an ended task is refreshed every 20 seconds.
  await page.getByText("Well done").waitFor({ timeout: 20_000 + PATIENCE_MS });
  assert.equal(await page.getByLabel("Version").inputValue(), "99");
  await page.keyboard.press("Escape");
  assert.ok(await button(page, "Fork the task").isHidden());

  await page.goto("/console/submit?agent=billing");
  assert.equal(await press(page, "Submit"), 422);
  await page.getByLabel("ticket").fill("7");
  await press(page, "Submit");
  await page.goBack();
  assert.equal(await heading(page), "New task");
});
