// Steering a schedule from the page of definitions.

import assert from "node:assert/strict";
import { heading, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";

scenario("an operator pauses a schedule, resumes it and runs it", async ({ openAsOperator }) => {
  const page = await openAsOperator("/console/definitions");
  const row = page.getByRole("row", { name: /year_end/ });
  await press(page, "Pause");
  assert.match(await row.innerText(), /paused/i);
  await press(page, "Resume");
  assert.match(await row.innerText(), /\bin \d/);

  await press(page, "Run now");
  assert.match(await heading(page), /^billing/);
  assert.match(await page.getByRole("complementary").innerText(), /Schedule\s+year_end/);
});
