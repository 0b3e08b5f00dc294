// The overview and the audit trail say what happened.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { refund } from "../rig/world.js";

scenario("the overview counts the tenant's own tasks", async ({ team }) => {
  await team.reaches(await team.submit([]), "succeeded");
  await team.reaches(await team.submit([{ type: "fail", reason: "No such order" }]), "failed");
  await team.review([refund()]);
  const page = await team.open("grace", "/console/overview");

  const figure = (title) => page.locator("figcaption", { hasText: title }).locator("strong").innerText();
  const figures = await Promise.all(["Backlog", "Throughput", "Cost", "Live workers"].map(figure));
  assert.deepEqual(figures, ["1 task", "1 of 2 succeeded", "0.0146", "1"]);
  assert.match(await page.getByRole("row", { name: /support/ }).innerText(), /^support\t3\t50%\t0\t1\t0\t/);
});

scenario("the audit trail is filtered, and exported as filtered", async ({ team }) => {
  await team.decide("linus", await team.review([refund()]), "reject");
  const page = await team.open("grace", "/console/audit");
  await page.getByLabel("Action").fill("review.closed");
  await press(page, "Filter");
  assert.match(await page.locator("tbody tr").innerText(), /linus.*review\.closed.*decision reject/s);

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export JSON Lines").click()]);
  const { actor, action } = JSON.parse(await text(await download.createReadStream()));
  assert.deepEqual([actor, action], ["linus", "review.closed"]);
});
