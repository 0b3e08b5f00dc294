// Pages read by axe-core and fitted to a phone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { PHONE } from "./browser.js";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

async function violations(page, path, options) {
  await page.goto(path);
  await page.locator("details:not(.menu)").evaluateAll((all) => {
    for (const details of all) details.open = true;
  });
  await page.evaluate(AXE);
  const found = await page.evaluate((stated) => window.axe.run({ ...stated, resultTypes: ["violations"] }), options);
  assert.notEqual(found.passes.length, 0);
  return found.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** What is wrong with these pages, on a light desktop and on a dark phone. An admin opens them, unless `open` is given. */
export async function accessibilityFaults(team, paths, open = (...page) => team.open("grace", ...page)) {
  const desk = await open("/console");
  const phone = await open("/console", { viewport: PHONE, colorScheme: "dark" });
  const faults = [];
  for (const [name, path] of Object.entries(paths)) {
    const [light, dark] = await Promise.all([
      violations(desk, path, {}),
      violations(phone, path, { runOnly: ["color-contrast", "scrollable-region-focusable"] }),
    ]);
    const width = await phone.evaluate(() => document.documentElement.scrollWidth);
    const overflow = width > PHONE.width ? [`${width} pixels wide on a phone`] : [];
    faults.push(...[...light, ...dark, ...overflow].map((fault) => `${name}: ${fault}`));
  }
  return faults;
}
