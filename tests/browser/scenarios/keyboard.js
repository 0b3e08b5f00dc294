// Working the inbox without a pointer.

import assert from "node:assert/strict";
import { heading, navigating } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { refund } from "../rig/world.js";

scenario("a review is found, opened and approved from the keyboard", async ({ team }) => {
  await team.review([refund({ cents: 100 })]);
  const wanted = await team.review([refund({ cents: 200 })]);
  await team.review([refund({ cents: 300 })]);
  const page = await team.open("linus", "/console");
  const focused = page.locator(":focus");

  await page.keyboard.type("jjjjk");
  assert.match(await focused.innerText(), /200 cents/);
  await navigating(page, () => page.keyboard.press("Enter"));
  assert.equal(await heading(page), "Allow refund?");
  assert.equal(await focused.count(), 0, "a held Enter key must not approve");

  for (let tabs = 0; tabs < 20 && !(await focused.getByText("Approve", { exact: true }).count()); tabs++) {
    await page.keyboard.press("Tab");
  }
  await navigating(page, () => page.keyboard.press("Enter"));
  await team.reaches(wanted.task_id, "succeeded");
  assert.deepEqual(team.stage.writes, [{ path: "/refunds", body: wanted.call.arguments }]);
});

scenario("a slash goes to the search, where j and k are letters", async ({ team }) => {
  await team.submit([]);
  const page = await team.open("ada", "/console/tasks");
  await page.keyboard.type("/jk/");
  assert.equal(await page.getByRole("searchbox").inputValue(), "jk/");
});
