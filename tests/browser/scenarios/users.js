// An admin manages users and named keys.

import assert from "node:assert/strict";
import { heading, main, press } from "../rig/browser.js";
import { client } from "../rig/leasehold.js";
import { scenario } from "../rig/scenario.js";

scenario("an admin adds a user, makes them a named key and revokes it", async ({ rig, team }) => {
  const page = await team.open("grace", "/console/users");
  await page.getByLabel("Name", { exact: true }).fill("barbara");
  await page.getByLabel("reviewer").check();
  await page.getByLabel("refunds:approve").check();
  await press(page, "Add the user");
  await page.getByLabel("What it is for").fill("laptop");
  await press(page, "Make the key");
  const barbara = client(rig.url, await page.locator("#new-key").innerText());
  const { user, roles, permissions } = await barbara("GET", "/v1/me");
  assert.deepEqual([user, roles.sort(), permissions], ["barbara", ["member", "reviewer"], ["refunds:approve"]]);

  await page.reload();
  assert.equal(await page.locator("#new-key").count(), 0, "a reload makes no second key");
  await press(page, "Revoke laptop");
  await assert.rejects(barbara("GET", "/v1/me"), /: 401 /);
});

scenario("a user with no role is told so, and can sign out", async ({ team }) => {
  await team.add("nobody", { roles: [] });
  const page = await team.open("nobody", "/console");
  assert.match(await main(page), /no role that the console serves/);
  await press(page, "Sign out");
  assert.equal(await heading(page), "Sign in");
});
