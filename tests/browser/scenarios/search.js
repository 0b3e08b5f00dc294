// One box finds tasks, labels and threads.

import assert from "node:assert/strict";
import { follow, main, navigating, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { taskPath } from "../rig/team.js";

scenario("the search takes a short or full id, a label or part of one, and a thread's key", async ({ team }) => {
  const labels = { a: "1", b: "2", c: "3", customer: "4217" };
  const [labelled, other] = [await team.submit([], { labels }), await team.submit([])];
  await team.say("ada", "order-1042", "Hello", []);
  const page = await team.open("grace", "/console/audit");
  await page.getByRole("textbox", { name: "Task" }).fill(`${other.slice(-8)} `);
  assert.equal(await press(page, "Filter"), 200);
  assert.deepEqual(new Set(await page.locator("tbody a").allInnerTexts()), new Set([other.slice(-8)]));

  async function search(text) {
    await page.getByRole("searchbox").fill(text);
    await navigating(page, () => page.keyboard.press("Enter"));
    return new URL(page.url());
  }
  for (const id of [` ${other} `, other.slice(-8)]) assert.equal((await search(id)).pathname, taskPath(other));
  assert.equal((await search("order-10")).search, "?key=order-1042&owner=ada");
  for (const label of ["customer=4217", "421"]) {
    await search(label);
    assert.deepEqual(await page.locator("a.row").evaluateAll((all) => all.map((row) => row.pathname)), [
      taskPath(labelled),
    ]);
    assert.match(await main(page), /customer=4217/);
  }

  const list = page.url();
  await follow(page, labelled.slice(-8));
  await navigating(page, () => page.locator(".crumbs a").click());
  assert.equal(page.url(), list);
});
