// The form that is built from a schema takes what people type, and loses none of it.

import assert from "node:assert/strict";
import { button, errorAt, main, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { ADDRESS } from "../rig/tour.js";
import { ask, refund } from "../rig/world.js";

scenario("an object is answered field by field, with each error at its field", async ({ team }) => {
  const review = await team.review([ask("Where should it go?", ADDRESS)]);
  const page = await team.open("ada", reviewPath(review));
  await page.getByLabel("Postcode").fill("10115");
  await page.getByLabel("Postage").fill("a lot");
  await page.getByLabel("Item 1").fill("[URGENT] Dock 4");
  await button(page, "Add another").click();
  await page.getByLabel("Item 2").fill("Gate 2");
  assert.equal(await press(page, "Send the answer"), 422);
  assert.equal(await errorAt(page.getByLabel("Speed")), "This is needed.");
  assert.equal(await errorAt(page.getByLabel("Postage")), "It must be a number, such as 1250.");
  assert.equal(await page.getByLabel("Speed").and(page.locator(":focus")).count(), 1);

  await page.getByLabel("Speed").selectOption("Within a week");
  await page.getByLabel("Postage").fill("2,250");
  await press(page, "Send the answer");
  assert.match(await main(page), /The answer.*10115/s);
  await team.reaches(review.task_id, "succeeded");
  const expected = { zip: "10115", speed: 5, cents: 2250, lines: ["[URGENT] Dock 4", "Gate 2"] };
  assert.deepEqual(team.stage.observations[0].answer, expected);
});

scenario("a note is never cut, an unchanged revision is not saved, and Enter adds no line", async ({ team }) => {
  const review = await team.review([refund({ reason: "With thanks ❤️" })]);
  const page = await team.open("linus", reviewPath(review));
  assert.equal(await page.locator("mark").count(), 0);
  assert.doesNotMatch(await main(page), /invisible/);
  const [note, order] = [page.getByLabel("Note"), (await unfold(page, "Change the arguments")).getByLabel("order")];
  assert.equal(await press(page, "Save the change"), 422);
  assert.match(await page.getByRole("alert").innerText(), /not changed any argument/);
  assert.deepEqual(await team.openReviews(), [review]);

  await order.fill("A-6");
  await order.press("Enter");
  await note.fill("退".repeat(5000));
  assert.equal(await press(page, "Save the change"), 422);
  assert.match(await errorAt(note), /this has 5,000/);
  assert.equal((await note.inputValue()).length, 5000);

  await note.fill("退".repeat(900));
  await press(page, "Save the change");
  const revised = await team.reviewOf(review.task_id);
  assert.equal(revised.call.arguments.order, "A-6");
  await page.goto(reviewPath(revised));
  assert.match(await main(page), /Earlier revisions.*A-1042.*linus changed the arguments.*Note: 退{900}/s);
});
