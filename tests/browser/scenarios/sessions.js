// Signing in and out, and what keeps other sites from acting through a session.

import assert from "node:assert/strict";
import { heading, press } from "../rig/browser.js";
import { listen } from "../rig/loopback.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { until } from "../rig/until.js";
import { refund } from "../rig/world.js";

/** A page of another origin that holds this form. */
async function elsewhere(t, form) {
  const site = await listen((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(form));
  t.after(site.stop);
  return site;
}

scenario("a key signs in to the page that was asked for, until signing out", async ({ team, newPage }) => {
  const page = await newPage();
  await page.goto("/console/tasks?status=failed");
  await page.getByLabel("API key").fill("lh_wrong");
  assert.equal(await press(page, "Sign in"), 401);
  await page.getByLabel("API key").fill(team.keys.ada.key);
  await press(page, "Sign in");
  assert.match(page.url(), /\/console\/tasks\?status=failed$/);

  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.map(({ httpOnly, sameSite }) => [httpOnly, sameSite]),
    [[true, "Lax"]],
  );
  await press(page, "Sign out");
  await page.context().addCookies(cookies);
  await page.goto("/console/tasks");
  assert.equal(await heading(page), "Sign in");
});

scenario("signing in leads nowhere but to the console", async ({ t, rig, team, newPage }) => {
  const site = await elsewhere(t, "");
  const page = await newPage();
  await page.goto(`/console/sign-in?next=${site.url}/console`);
  await page.getByLabel("API key").fill(team.keys.ada.key);
  await press(page, "Sign in");
  assert.equal(page.url(), `${rig.url}/console`);
});

scenario("a form without the session's token is refused", async ({ team }) => {
  const review = await team.review([refund()]);
  const page = await team.open("linus", reviewPath(review));
  const other = await team.open("linus", reviewPath(review));
  for (const token of ["", await other.locator("[name=csrf]").first().inputValue()]) {
    await page.goto(reviewPath(review));
    await page.locator("[name=csrf]").evaluateAll((fields, value) => {
      for (const field of fields) field.value = value;
    }, token);
    assert.equal(await press(page, "Approve"), 403);
  }
  assert.deepEqual(await team.openReviews(), [review]);
});

scenario("a form on another origin is refused, even with the right token", async ({ t, rig, team }) => {
  const review = await team.review([refund()]);
  const origins = [];
  const page = await team.open("linus", reviewPath(review), { origins });
  const fields = await page.locator(".decide form").innerHTML();
  const site = await elsewhere(t, `<form method="post" action="${rig.url}${reviewPath(review)}">${fields}</form>`);
  origins.push(site.url, site.foreignUrl);

  // Another port of the same host is sent the cookie. Another site is not.
  await page.goto(site.url);
  assert.equal(await press(page, "Approve"), 403);
  await page.goto(site.foreignUrl);
  await press(page, "Approve");
  assert.equal(await heading(page), "Sign in");
  assert.deepEqual(await team.openReviews(), [review]);
});

scenario("the policy stops a script that gets into a page, and the rig notices", async ({ team, offences }) => {
  const page = await team.open("ada", "/console");
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
    return window.ran === true;
  });
  assert.equal(ran, false);
  assert.match(await until("the violation", () => offences.pop()), /script-src 'self'/);
});
