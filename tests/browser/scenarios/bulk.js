// Redriving the dead letters of one cause, and steering all the tasks of a search.

import assert from "node:assert/strict";
import { follow, heading, navigating, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";

const ids = (reviews) => reviews.map(({ id }) => id).sort();

scenario("a bulk retry shows its count first, and retries only what it counted", async ({ team }) => {
  const counted = await team.deadLetters(12, "billing");
  const others = await team.deadLetters(2, "support");
  const page = await team.open("linus", "/console?agent=billing");
  const group = page.getByRole("row", { name: /billing/ });
  await navigating(page, () => group.getByRole("link", { name: "Retry all" }).click());

  assert.equal(await heading(page), "Retry 12 dead letters?");
  assert.equal((await team.openReviews()).length, 14);

  const late = await team.deadLetters(1, "billing");
  await press(page, "Retry 12 dead letters");
  assert.equal(await heading(page), "Retried 12 dead letters");
  await Promise.all(counted.map((review) => team.reaches(review.task_id, "succeeded")));
  assert.deepEqual(ids(await team.openReviews()), ids([...others, ...late]));
});

async function waitingTask(team, labels) {
  const id = await team.submit([{ type: "wait_signal", name: "go" }], { labels });
  await team.reaches(id, "waiting");
  return id;
}

const statuses = (team, tasks) =>
  Promise.all(tasks.map(async (id) => (await team.api.ada("GET", `/v1/tasks/${id}`)).status));

scenario("a bulk cancel shows its count first, and cancels only what it counted", async ({ team }) => {
  const labels = { customer: "42", region: "eu" };
  const counted = [await waitingTask(team, labels), await waitingTask(team, labels)];
  const other = await waitingTask(team, { ...labels, region: "us" });
  const page = await team.open("ada", "/console/tasks?label=customer%3D42");
  await page.getByLabel("And the label").fill("region=eu");
  await press(page, "Filter");
  await follow(page, "Cancel all");

  assert.equal(await heading(page), "Cancel 2 tasks?");
  assert.deepEqual(await statuses(team, counted), ["waiting", "waiting"]);

  const late = await waitingTask(team, labels);
  await press(page, "Cancel 2 tasks");
  assert.equal(await heading(page), "Cancelled 2 tasks");
  assert.deepEqual(await statuses(team, [...counted, other, late]), ["cancelled", "cancelled", "waiting", "waiting"]);
});

scenario(
  "an operator pauses and resumes a tenant's tasks, but cannot cancel them",
  async ({ team, openAsOperator }) => {
    const tasks = [await waitingTask(team), await waitingTask(team)];
    const page = await openAsOperator(`/console/tasks?tenant=${team.tenant}`);
    assert.deepEqual(await page.getByRole("link", { name: "all…" }).allInnerTexts(), ["Pause all…", "Resume all…"]);

    await follow(page, "Pause all");
    await press(page, "Pause 2 tasks");
    assert.deepEqual(await statuses(team, tasks), ["paused", "paused"]);

    await follow(page, "Back to the tasks");
    await follow(page, "Resume all");
    await press(page, "Resume 2 tasks");
    assert.equal(await heading(page), "Resumed 2 tasks");
    await Promise.all(tasks.map((id) => team.reaches(id, "waiting")));
  },
);
