// Chromium, and a watch on everything that a page must never do.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { PATIENCE_MS } from "./until.js";

export const PHONE = { width: 390, height: 844 };
const DESKTOP = { width: 1280, height: 800 };

export function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("there is no `chromium` on PATH");
  const loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", "--disable-site-isolation-trials", loopbackOnly],
  });
}

/** A page with cookies of its own. Policy violations, script errors and requests to unlisted origins go to `offences`. */
async function openWindow(browser, options) {
  const context = await browser.newContext({ viewport: DESKTOP, ...options });
  const watched = { page: await context.newPage(), kind: JSON.stringify(options), origins: [], offences: [] };
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("request", (request) => {
    const url = new URL(request.url());
    if (![options.baseURL, ...watched.origins].includes(url.origin)) watched.offences.push(`a request to ${url}`);
  });
  context.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) watched.offences.push(message.text());
  });
  context.on("weberror", (error) => watched.offences.push(error.error().message));
  return watched;
}

async function wipe(page) {
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await page.context().setOffline(false);
  await page.goto("/healthz");
  await page.evaluate(() => sessionStorage.clear());
  // A pointer that is left over a list would hold back the next test's news.
  await page.mouse.move(0, 0);
  await page.context().clearCookies();
}

/** Opening a window costs as much as a whole test, so they are wiped and lent again. */
export function windowsOn(browser, baseURL) {
  const idle = [];
  return {
    async borrow(origins, offences, options) {
      const stated = { baseURL, ...options };
      const index = idle.findIndex(({ kind }) => kind === JSON.stringify(stated));
      const watched = index < 0 ? await openWindow(browser, stated) : idle.splice(index, 1)[0];
      return Object.assign(watched, { origins, offences });
    },

    async giveBack(watched) {
      const { page } = Object.assign(watched, { origins: [], offences: [] });
      // A navigation that the test's page had begun can cut into the wiping. Such a window is not lent again.
      await wipe(page).then(
        () => idle.push(watched),
        () => page.context().close(),
      );
    },
  };
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const heading = (page) => page.getByRole("heading", { level: 1 }).innerText();
export const main = (page) => page.getByRole("main").innerText();
/** The error that a control names as its description. */
export const errorAt = (control) =>
  control.evaluate((it) => document.getElementById(it.getAttribute("aria-describedby"))?.textContent);
export const card = (page, name) => page.locator("section", { has: page.getByRole("heading", { name }) }).innerText();

/** Does something that loads a page, and gives that page's HTTP status. */
export async function navigating(page, action) {
  const [response] = await Promise.all([page.waitForNavigation(), action()]);
  return response.status();
}

export const press = (page, name) => navigating(page, () => button(page, name).click());
export const follow = (page, name) => navigating(page, () => page.getByRole("link", { name }).click());

/** Opens a folded form, and gives it. */
export async function unfold(page, label) {
  const details = page.locator("details", { has: page.getByText(`${label}…`, { exact: true }) });
  await details.locator("summary").click();
  return details;
}
