// A write that answered with an error may have happened, and each page about its task says so.

import assert from "node:assert/strict";
import { accessibilityFaults } from "../rig/accessibility.js";
import { card, heading, press, unfold } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { unconfirmedWrites } from "../rig/tour.js";

scenario("an unconfirmed write is shown wherever it matters, and its repeat waits for a person", async ({ team }) => {
  const { repeat, paths } = await unconfirmedWrites(team);
  assert.equal(repeat.kind, "unknown_outcome");
  assert.deepEqual(await accessibilityFaults(team, paths), []);

  const page = await team.open("linus", paths["unconfirmed-task"]);
  const task = await page.getByRole("main").innerText();
  assert.match(task, /1 write failed, but may have happened/);
  assert.match(task, /failed, unconfirmed/i);
  assert.match(task, /Pending signals\s+customer_replied \(2\), parcel_found/);

  await page.goto(paths["approval-after-unconfirmed"]);
  assert.equal(await heading(page), "Allow refund?");
  assert.match(await card(page, "Earlier writes"), /may have happened.*send_voucher.*c_42.*mail server timed out/s);

  await page.goto(paths["repeated-write"]);
  assert.equal(await heading(page), "Did the earlier send_voucher happen?");
  assert.match(await page.getByRole("main").innerText(), /proposes it again, and that has not been sent/);
  assert.match(await card(page, "Earlier writes"), /may have happened.*send_voucher.*c_17.*mail server timed out/s);

  await unfold(page, "It happened");
  await press(page, "It happened");
  await team.reaches(repeat.task_id, "succeeded");
  assert.deepEqual(
    team.stage.writes.map(({ body }) => body.customer),
    ["c_17", "c_42"],
  );
});
