// Starting, finding and steering tasks.

import assert from "node:assert/strict";
import { errorAt, follow, heading, navigating, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { taskPath } from "../rig/team.js";
import { call, refund } from "../rig/world.js";

const shownTask = (page) => page.url().split("/").at(-1);

scenario("a task is submitted from the form, after a refusal that keeps the input", async ({ team }) => {
  const page = await team.open("ada", "/console/tasks");
  await follow(page, "New task");
  await navigating(page, () => page.getByRole("combobox", { name: "Agent" }).selectOption("billing"));
  await page.getByLabel("copies").fill("2");
  assert.equal(await press(page, "Submit"), 422);
  assert.equal(await errorAt(page.getByLabel("ticket")), "This is needed.");
  assert.equal(await page.getByLabel("copies").inputValue(), "2");

  await page.getByLabel("ticket").fill("7");
  await press(page, "Submit");
  const { agent, input } = await team.reaches(shownTask(page), "succeeded");
  assert.deepEqual([agent, input], ["billing", { ticket: "7", copies: 2 }]);
});

scenario("a task is paused, resumed and cancelled", async ({ team }) => {
  const task = await team.submit([{ type: "wait_signal", name: "paid" }, refund()]);
  await team.reaches(task, "waiting");
  const page = await team.open("ada", taskPath(task));

  await press(page, "Pause");
  assert.match(await heading(page), /paused/i);
  await press(page, "Resume");
  await team.reaches(task, "waiting");
  await unfold(page, "Cancel");
  await press(page, "Cancel the task");
  await team.reaches(task, "cancelled");
});

scenario("an ended task is forked and compensated", async ({ team }) => {
  const task = await team.submit([call("add_note", { text: "Hello" })]);
  await team.reaches(task, "succeeded");
  const page = await team.open("ada", taskPath(task));

  await (await unfold(page, "Fork")).getByLabel("From step").fill("1");
  await press(page, "Fork the task");
  assert.equal((await team.reaches(shownTask(page), "succeeded")).origin.task_id, task);

  await follow(page, task.slice(-8));
  await unfold(page, "Compensate");
  await press(page, "Undo its writes");
  await team.reaches((await team.api.ada("GET", `/v1/tasks/${task}`)).compensation_id, "succeeded");
  assert.deepEqual(team.stage.writes, [
    { path: "/notes", body: { text: "Hello" } },
    { path: "/removals", body: { id: "receipt-1" } },
  ]);
});

scenario("a filter that cannot be read gives a page, not JSON", async ({ team }) => {
  const page = await team.open("grace", "/console/audit?since=2030-01-01T00:00:00Z");
  await page.getByLabel("Since").fill("Tuesday");
  assert.equal(await navigating(page, () => page.keyboard.press("Enter")), 400);
  assert.equal(await page.getByRole("link", { name: "Back to the inbox" }).count(), 1);
});
