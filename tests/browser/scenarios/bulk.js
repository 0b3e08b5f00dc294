// Redriving the dead letters of one cause.

import assert from "node:assert/strict";
import { heading, navigating, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";

const ids = (reviews) => reviews.map(({ id }) => id).sort();

scenario("a bulk retry shows its count first, and retries only what it counted", async ({ team }) => {
  const counted = await team.deadLetters(12, "billing");
  const others = await team.deadLetters(2, "support");
  const page = await team.open("linus", "/console");
  const group = page.getByRole("row", { name: /billing/ });
  await navigating(page, () => group.getByRole("link", { name: "Retry all" }).click());

  assert.equal(await heading(page), "Retry 12 dead letters?");
  assert.equal((await team.openReviews()).length, 14);

  const late = await team.deadLetters(1, "billing");
  await press(page, "Retry 12 dead letters");
  assert.equal(await page.getByRole("status").innerText(), "12 dead letters will be tried again.");
  await Promise.all(counted.map((review) => team.reaches(review.task_id, "succeeded")));
  assert.deepEqual(ids(await team.openReviews()), ids([...others, ...late]));
});
