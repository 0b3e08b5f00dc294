// The console under a path, behind a proxy that serves nothing outside it.

import assert from "node:assert/strict";
import { follow, heading, navigating, press } from "../rig/browser.js";
import { stopAll } from "../rig/index.js";
import { startReplicas } from "../rig/replicas.js";
import { scenario } from "../rig/scenario.js";
import { reviewPath } from "../rig/team.js";
import { refund } from "../rig/world.js";

const PATH = "/consoles/leasehold";

for (const strips of [false, true]) {
  scenario(`it works under a path that the proxy ${strips ? "takes off" : "leaves on"}`, async (visit) => {
    const { t, rig, team, newPage } = visit;
    const stops = [];
    const url = await startReplicas(stops, rig.leasehold, 2, { path: PATH, strips });
    t.after(() => stopAll(stops));
    const review = await team.review([refund()]);
    const page = await newPage({ origins: [new URL(url).origin], locale: "en-IE" });
    async function signIn() {
      await page.getByLabel("API key").fill(team.keys.grace.key);
      await press(page, "Sign in");
      assert.equal(page.url(), url + reviewPath(review));
    }
    await page.goto(url + reviewPath(review));
    await signIn();
    assert.deepEqual(
      (await page.context().cookies()).map(({ path }) => path),
      [`${PATH}/console`],
    );

    // A form that is sent after its session has ended leads back to its page. No refresh may notice that first.
    const isRefresh = (route) => route.request().resourceType() === "fetch";
    await page.route("**/reviews/*", (route) => (isRefresh(route) ? route.abort() : route.fallback()));
    await page.context().clearCookies();
    await press(page, "Approve");
    await page.unrouteAll();
    await signIn();
    await press(page, "Approve");
    await page.getByText("receipt-1").waitFor();
    assert.equal(team.stage.writes.length, 1);

    await page.getByRole("searchbox").fill(review.task_id.slice(-8));
    await navigating(page, () => page.keyboard.press("Enter"));
    assert.match(await heading(page), /^support/);
    for (const name of ["Inbox", "Tasks", "Threads", "Overview", "Agents", "Audit", "Users"]) {
      assert.equal(await navigating(page, () => page.getByRole("banner").getByRole("link", { name }).click()), 200);
      const targets = await page
        .locator("[href], [src], [action]")
        .evaluateAll((all) =>
          all.map(
            (it) =>
              new URL(it.getAttribute("href") ?? it.getAttribute("src") ?? it.getAttribute("action"), location).href,
          ),
        );
      assert.deepEqual(
        targets.filter((target) => !target.startsWith(`${url}/console`)),
        [],
      );
    }

    await follow(page, "Threads");
    await page.getByText("Attach a file").click();
    await page
      .getByLabel("Upload a file")
      .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") });
    await page.waitForFunction(() => document.querySelector("[name=file]").value.length === 36);
    await press(page, "Sign out");
    assert.equal(page.url(), `${url}/console/sign-in`);
  });
}
