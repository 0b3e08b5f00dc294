// What a page says of a decision or a control is what is stored.

import assert from "node:assert/strict";
import { button, card, heading, main, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath, taskPath } from "../rig/team.js";
import { call, refund } from "../rig/world.js";

scenario("a paid refund shows its receipt, and a refused one its error", async ({ team }) => {
  const page = await team.open("linus", "/console");
  async function outcomeOf(status) {
    team.stage.writeStatus = status;
    const review = await team.review([refund()]);
    await team.decide("linus", review, "approve");
    await team.reaches(review.task_id, "succeeded");
    await page.goto(reviewPath(review));
    return card(page, "What came of it");
  }
  assert.match(await outcomeOf(200), /refund was sent, and ended as succeeded.*Receipt.*receipt-1.*Open the task/s);
  const refused = await outcomeOf(402);
  assert.match(refused, /refund did not take effect.*402/s);
  assert.doesNotMatch(refused, /Receipt/);
  assert.equal(team.stage.writes.length, 2);
});

scenario("a compensation lists each write before and after, and what failed is tried again", async ({ team }) => {
  const review = await team.review([call("add_note", { text: "Hello" }), refund()]);
  const task = review.task_id;
  await team.decide("linus", review, "approve");
  await team.reaches(task, "succeeded");
  const page = await team.open("ada", taskPath(task));
  const plan = await (await unfold(page, "Compensate")).innerText();
  assert.match(plan, /add_note is undone with remove_note/);
  assert.match(plan, /refund cannot be undone/i);

  team.stage.writeStatus = 409;
  await press(page, "Undo its writes");
  const undo = (await team.api.ada("GET", `/v1/tasks/${task}`)).compensation_id;
  const failure = await team.reviewOf(undo);
  await page.goto(taskPath(undo));
  assert.doesNotMatch(await heading(page), /succeeded/i);
  assert.match(await card(page, "not undone"), /^2 of 2 writes not undone/);

  team.stage.writeStatus = 200;
  await press(await team.open("linus", reviewPath(failure)), "Retry");
  await team.reaches(undo, "succeeded");
  await page.reload();
  assert.match(await heading(page), /writes not undone/);
  const after = await card(page, "not undone");
  assert.match(after, /add_note undone/i);
  assert.match(after, /refund not undone: its tool has no way to/i);
  assert.deepEqual(
    team.stage.writes.map(({ path }) => path),
    ["/notes", "/refunds", "/removals", "/removals"],
  );

  await page.goto(taskPath(task));
  assert.equal(await page.getByText("Fork…").count(), 0);
  assert.match(await main(page), /It cannot be forked/);
});

scenario("a task's controls are those that the API lists, and a refusal stays on its page", async ({ team }) => {
  const task = await team.submit([]);
  await team.reaches(task, "succeeded");
  const page = await team.open("ada", taskPath(task), { javaScriptEnabled: false });
  assert.deepEqual(await page.locator("#actions summary").allInnerTexts(), ["Fork…", "Erase…"]);
  assert.deepEqual((await team.api.ada("GET", `/v1/tasks/${task}/actions`)).actions, ["fork", "erase"]);

  await unfold(page, "Fork");
  await unfold(page, "Erase");
  assert.ok(await button(page, "Fork the task").isHidden(), "one popover closes the other");
  await (await unfold(page, "Fork")).getByLabel("Version").fill("99");
  assert.ok((await press(page, "Fork the task")) >= 400);
  assert.match(await page.getByRole("alert").innerText(), /That was not done.*version/is);
  assert.match(await heading(page), /^support/);
  assert.equal(await page.getByLabel("Version").inputValue(), "99");
});
