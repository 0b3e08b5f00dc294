// Saves a picture of every page, light, dark and on a phone: node screenshots.js FOLDER

import { join } from "node:path";
import { PHONE } from "./rig/browser.js";
import { startRig, stopAll } from "./rig/index.js";
import { tour, unconfirmedWrites } from "./rig/tour.js";

const LOOKS = { light: {}, dark: { colorScheme: "dark" }, phone: { viewport: PHONE } };

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: node screenshots.js FOLDER");

const stops = [];
try {
  const { team } = await (await startRig(stops)).visit("acme");
  const paths = { ...(await tour(team)), ...(await unconfirmedWrites(team)).paths };
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await team.open("grace", "/console", options);
    for (const [name, path] of Object.entries(paths)) {
      await page.goto(path);
      await page.screenshot({ path: join(folder, `${name}.${look}.png`), fullPage: true });
    }
    await page.close();
  }
} finally {
  await stopAll(stops);
}
