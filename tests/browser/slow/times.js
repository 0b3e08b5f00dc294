// Times are the reader's, and none is rounded into another.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { main, press } from "../rig/browser.js";
import { scenario } from "../rig/scenario.js";
import { taskPath } from "../rig/team.js";
import { call } from "../rig/world.js";

const IN_KATHMANDU = { timezoneId: "Asia/Kathmandu", locale: "en-GB" };

scenario("a timeline is in the reader's zone, and a wait of 47 hours is not called a day", async ({ team }) => {
  const task = await team.submit([{ type: "wait_signal", name: "paid", timeout: "47h30m" }], {
    budget: { deadline: "3d" },
  });
  await team.reaches(task, "waiting");
  const page = await team.open("ada", taskPath(task), IN_KATHMANDU);
  assert.match(await main(page), /in 1d ?23h at the latest/);
  const time = page.locator(".timeline time").first();
  const there = new Date(Date.parse(await time.getAttribute("datetime")) + 345 * 60_000);
  assert.ok((await time.innerText()).endsWith(there.toISOString().slice(11, 19)));
});

scenario("the audit trail is filtered by tool and by the reader's days, and so is its export", async ({ team }) => {
  await team.reaches(await team.submit([call("add_note", { text: "Hello" })]), "succeeded");
  const page = await team.open("grace", "/console/audit", IN_KATHMANDU);
  async function exported() {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export JSON Lines").click()]);
    return (await text(await download.createReadStream())).split("\n").filter(Boolean).map(JSON.parse);
  }
  await page.getByLabel("Tool").fill("add_note");
  await page.getByLabel("From").fill("2020-01-02");
  await press(page, "Filter");
  assert.deepEqual(new Set((await exported()).map(({ detail }) => detail.tool)), new Set(["add_note"]));
  assert.match(await page.getByText("Export CSV").getAttribute("href"), /since=2020-01-01T18%3A15/);

  await page.getByLabel("From").fill("2999-01-01");
  await press(page, "Filter");
  assert.match(await main(page), /Nothing matches/);
  assert.deepEqual(await exported(), []);
});
