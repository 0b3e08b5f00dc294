// A whole installation with a browser in front of it.

import { readFile } from "node:fs/promises";
import { APP, connectApp } from "./app.js";
import { launch, windowsOn } from "./browser.js";
import { client, install } from "./leasehold.js";
import { startReplicas } from "./replicas.js";
import { createTeam } from "./team.js";
import { startWorld } from "./world.js";

/** Each thing that is started adds to `stops`, so that a start that fails half-way leaves nothing behind. */
export async function startRig(stops, { replicas = 1 } = {}) {
  const browser = await launch();
  stops.push(() => browser.close());
  const world = await startWorld();
  stops.push(world.stop);
  const leasehold = await install();
  stops.push(leasehold.stop);

  const root = ["--tenant", "ops", "--user", "root"];
  await leasehold.run("user", "set", ...root, "--role", "operator", "--role", "service");
  const [url, operatorKey] = await Promise.all([
    replicas === 1 ? leasehold.startApi() : startReplicas(stops, leasehold, replicas),
    leasehold.run("key", "create", ...root),
    leasehold.startWorker(),
    leasehold.startReaper(),
  ]);
  const service = client(url, operatorKey);
  const definitions = await readFile(new URL("definitions.yaml", import.meta.url), "utf8");
  await service("PUT", "/v1/tenants/acme/users/ada", { roles: ["member"] });
  const apply = (text, options) =>
    service("PUT", "/v1/definitions", {
      files: [{ name: "definitions.yaml", text: text.replaceAll("WORLD", world.url) }],
      ...options,
    });
  await apply(definitions);

  const windows = windowsOn(browser, url);

  /** A tenant, and the pages that its people open. */
  async function visit(tenant) {
    const offences = [];
    const borrowed = [];
    async function newPage({ origins = [], ...options } = {}) {
      const watched = await windows.borrow(origins, offences, options);
      borrowed.push(watched);
      return watched.page;
    }
    async function openWith(key, path, options) {
      const page = await newPage(options);
      await page.request.post("/console/sign-in", { form: { key }, maxRedirects: 0 });
      await page.goto(path);
      return page;
    }
    const openAsOperator = (path, options) => openWith(operatorKey, path, options);
    const team = await createTeam({ url, service, stage: world.stage(tenant), openWith }, tenant);
    return { team, newPage, openAsOperator, offences, close: () => Promise.all(borrowed.map(windows.giveBack)) };
  }

  async function connect({ app = APP, ...hello }) {
    return connectApp(url, await leasehold.run("key", "create", "--app", app), { app, ...hello });
  }
  return { url, leasehold, apply, visit, connectApp: connect };
}

export async function stopAll(stops) {
  for (const stop of stops.toReversed()) await stop();
}
