// Saves a picture of every page, light, dark and on a phone: node screenshots.js FOLDER

import { join } from "node:path";
import { PHONE } from "./rig/browser.js";
import { crowd } from "./rig/crowd.js";
import { startRig, stopAll } from "./rig/index.js";
import { taskPath } from "./rig/team.js";
import { conversations, payouts, tour, unconfirmedWrites } from "./rig/tour.js";
import { trial } from "./rig/trial.js";

const LOOKS = { light: {}, dark: { colorScheme: "dark" }, phone: { viewport: PHONE } };

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("usage: node screenshots.js FOLDER");

async function photograph(paths, open) {
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await open("/console", options);
    for (const [name, path] of Object.entries(paths)) {
      await page.goto(path);
      await page.screenshot({ path: join(folder, `${name}.${look}.png`), fullPage: true });
    }
    await page.close();
  }
}

const stops = [];
try {
  const rig = await startRig(stops);
  const { team, openAsOperator } = await rig.visit("acme");
  const lists = ["", "history", "tasks", "threads", "overview", "search?q=nothing"];
  const empty = lists.map((list) => [`empty-${list.split("?")[0] || "inbox"}`, `/console${list && "/"}${list}`]);
  await photograph(Object.fromEntries(empty), (...page) => team.open("grace", ...page));
  const paths = { ...(await tour(team)), ...(await unconfirmedWrites(team)).paths, ...(await conversations(team)) };
  await photograph(paths, (...page) => team.open("grace", ...page));
  const policy = await payouts(team);
  await team.decide("linus", policy.large, "approve", { note: "Matches the delivery note." });
  await photograph(policy.paths, (...page) => team.open("grace", ...page));
  const [waiting] = await team.outage(6);
  await photograph({ "unavailable-task": taskPath(waiting) }, (...page) => team.open("grace", ...page));
  await photograph({ outage: "/console/overview" }, openAsOperator);
  await photograph((await trial(rig, team, "adviser")).paths, (...page) => team.open("grace", ...page));

  const app = await rig.connectApp({
    build: "9f2c41d7e0b35a86c1d4f7a2b9e6038d5c7a1f40",
    name: "warehouse-6d9f7-x2x8k:1",
  });
  stops.push(app.close);
  const counting = await team.submit([], { agent: "stock" });
  (await app.nextStep())({ type: "continue" });
  await app.nextStep();
  await photograph({ "app-task": taskPath(counting) }, (...page) => team.open("grace", ...page));
  await photograph({ apps: "/console/overview" }, openAsOperator);

  const { team: crowded } = await rig.visit("crowded");
  const full = Object.entries(await crowd(rig, crowded, 100_000)).map(([name, path]) => [`crowded-${name}`, path]);
  await photograph(Object.fromEntries(full), (...page) => crowded.open("grace", ...page));
} finally {
  await stopAll(stops);
}
