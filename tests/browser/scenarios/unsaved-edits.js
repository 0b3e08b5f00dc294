// Approve never pays the old amount while the page shows a new one.

import assert from "node:assert/strict";
import { button, navigating, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { refund } from "../rig/world.js";

const paid = (cents) => [{ path: "/refunds", body: { order: "A-1042", cents } }];
const approve = (page) => press(page, "Approve");
const noteOn = async (team, review) => (await team.api.grace("GET", `/v1/reviews/${review.id}`)).note;

async function editing(team, options) {
  const review = await team.review([refund({ cents: 18900 })]);
  const page = await team.open("linus", reviewPath(review), options);
  return { review, page, edit: await unfold(page, "Change the arguments") };
}

async function assertRefused(page, status, field, typed) {
  assert.equal(status, 422);
  assert.match(await page.getByRole("alert").innerText(), /was not done.*changed the arguments without saving/);
  assert.ok(await field.isVisible());
  assert.equal(await field.inputValue(), typed);
}

async function assertNothingPaid(team, review) {
  // Only a task that has ended can prove that nothing was on its way.
  await team.decide("linus", review, "reject");
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, []);
}

for (const [script, options] of Object.entries({ on: {}, off: { javaScriptEnabled: false } })) {
  scenario(
    `an unsaved edit is not approved, shown, folded or by Enter, with JavaScript ${script}`,
    async ({ team }) => {
      const { review, page, edit } = await editing(team, options);
      const cents = edit.getByLabel("cents");
      await cents.fill("5000");
      await assertRefused(page, await approve(page), cents, "5000");

      await edit.locator("summary").click();
      assert.ok(await cents.isHidden());
      await assertRefused(page, await approve(page), cents, "5000");

      await assertRefused(page, await navigating(page, () => button(page, "Approve").press("Enter")), cents, "5000");
      await assertNothingPaid(team, review);
    },
  );
}

scenario(
  "an unsaved edit is not approved if it is unparsable, empty or in an argument that was not set",
  async ({ team }) => {
    const { review, page, edit } = await editing(team);
    const [cents, more] = [edit.getByLabel("cents"), edit.getByLabel("reason")];
    for (const typed of ["50,00", ""]) {
      await cents.fill(typed);
      await assertRefused(page, await approve(page), cents, typed);
    }

    await cents.fill("18900");
    for (const typed of ['{"cents": 5000}', "cents: 5000"]) {
      await more.fill(typed);
      await assertRefused(page, await approve(page), more, typed);
    }
    await assertNothingPaid(team, review);
  },
);

scenario("an unsaved edit can be undone, and the approval then keeps the note", async ({ team }) => {
  const { review, page, edit } = await editing(team);
  const cents = edit.getByLabel("cents");
  await cents.fill("5000");
  await page.getByLabel("Note").fill("Carrier confirmed");
  await assertRefused(page, await approve(page), cents, "5000");

  await cents.fill("18900");
  assert.equal(await approve(page), 200);
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, paid(18900));
  assert.equal(await noteOn(team, review), "Carrier confirmed");
});

scenario("an unsaved edit is not sent by Enter in its field, and can be saved with the note", async ({ team }) => {
  const { review, page, edit } = await editing(team);
  const cents = edit.getByLabel("cents");
  await page.getByLabel("Note").fill("Only the grinder");
  await cents.fill("5000");
  await cents.press("Enter");
  await assertRefused(page, await approve(page), cents, "5000");

  assert.equal(await press(page, "Save the change"), 200);
  assert.equal(await noteOn(team, review), "Only the grinder");
  await team.decide("grace", await team.reviewOf(review.task_id), "approve");
  await team.reaches(review.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, paid(5000));
});
