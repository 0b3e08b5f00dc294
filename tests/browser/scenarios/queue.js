// Working through the reviews that wait, and finding afterwards what was decided.

import assert from "node:assert/strict";
import { button, follow, main, PHONE, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { ask, refund } from "../rig/world.js";

const rows = (page) => page.locator("a.row").allInnerTexts();

scenario(
  "a reviewer decides and goes to the next with the filter kept, and finds it in the history",
  async ({ team }) => {
    const first = await team.review([refund({ cents: 100 })]);
    const question = await team.review([ask("Which colour?")]);
    await team.review([refund({ cents: 200 })]);
    const page = await team.open("linus", "/console?kind=approval");
    await follow(page, "100 cents");
    await page.getByLabel("Note").fill("Carrier confirmed");
    await press(page, "Approve");
    await follow(page, "Next review");
    assert.match(await page.locator(".lede").innerText(), /200 cents/);
    await press(page, "Reject");
    await follow(page, "Next review");
    assert.match(page.url(), /\/console\?kind=approval$/);

    await team.decide("ada", question, "answer", { answer: "Teal" });
    await follow(page, "History");
    assert.match(
      (await rows(page)).join(),
      /ada answered it: Teal.*rejected it.*approved it\. Note: Carrier confirmed/s,
    );
    await follow(page, "By me");
    assert.equal((await rows(page)).length, 2);
    await team.reaches(first.task_id, "succeeded");
    assert.deepEqual(team.stage.writes, [{ path: "/refunds", body: first.call.arguments }]);
  },
);

scenario("rows say who may decide, and a page whose rows are gone shows those that are left", async ({ team }) => {
  await team.review([refund()]);
  const last = await team.review([ask("Which colour?")]);
  const page = await team.open("ada", "/console?limit=1");
  assert.match((await rows(page)).join(), /for someone else/);
  await follow(page, "Next page");
  const second = page.url();
  await page.goto("/console?for=me");
  assert.match((await rows(page)).join(), /^question\s+Which colour.*you can decide$/is);

  await team.decide("ada", last, "answer", { answer: "Teal" });
  await page.goto(second);
  assert.match((await rows(page)).join(), /Pays back/);
  assert.doesNotMatch(await main(page), /Nothing needs you/);
});

scenario("on a phone, Approve is on the screen without scrolling", async ({ team }) => {
  const review = await team.review([refund({ reason: "A long story.\n".repeat(80) })]);
  const page = await team.open("linus", reviewPath(review), { viewport: PHONE, colorScheme: "dark" });
  const { y, height } = await button(page, "Approve").boundingBox();
  assert.ok(y > 0 && y + height <= PHONE.height, `it is at ${y}`);
});
