// Pages follow what happens elsewhere, without being loaded again.

import assert from "node:assert/strict";
import { button } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { ask, refund } from "../rig/world.js";

function loadsOf(page) {
  const loads = [];
  page.once("load", () => loads.push(page.url()));
  return loads;
}

scenario("the inbox gains and loses reviews, and keeps the focus", async ({ team }) => {
  const first = await team.review([refund()]);
  await team.review([ask("Which colour?")]);
  const page = await team.open("linus", "/console");
  const loads = loadsOf(page);
  await page.getByRole("link", { name: "Which colour?" }).focus();

  await team.decide("grace", first, "reject");
  await team.review([ask("Which size?")]);
  await page.getByRole("link", { name: "Which size?" }).waitFor();

  assert.equal(await page.getByRole("link", { name: "Pays back" }).count(), 0);
  assert.equal(await page.getByRole("link", { name: "Questions 2" }).count(), 1);
  assert.match(await page.locator(":focus").innerText(), /Which colour\?/);
  assert.deepEqual(loads, []);
});

scenario("a task's timeline grows to its end, and keeps what was opened", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("ada", taskPath(review.task_id));
  const loads = loadsOf(page);
  await page.locator(".call summary").click();

  await team.decide("linus", review, "approve");
  await page.getByRole("heading", { name: "support succeeded" }).waitFor();

  assert.match(await page.locator(".timeline").innerText(), /Asked a person.*Approved.*Write sent.*Succeeded/s);
  assert.ok(await page.getByText("receipt-1").isVisible());
  assert.deepEqual(loads, []);
});

scenario("a review that someone else decides says so, and offers no decision", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("grace", reviewPath(review));
  assert.ok(await button(page, "Approve").isVisible());

  await team.decide("linus", review, "reject");
  await page.getByText("linus rejected it").waitFor();
  assert.equal(await button(page, "Approve").count(), 0);
});

scenario("a page says when it cannot be refreshed, and leaves once its key is revoked", async ({ team }) => {
  const page = await team.open("linus", "/console/tasks");
  await page.context().setOffline(true);
  await page.getByText("may be out of date").waitFor();

  await team.api.grace("DELETE", `/v1/keys/${team.keys.linus.id}`);
  await page.context().setOffline(false);
  await page.getByLabel("API key").waitFor();
  assert.equal(new URL(page.url()).searchParams.get("next"), "/console/tasks");
});
