/** The real binary's three roles, on a database and a broker namespace of their own. */

import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { promisify } from "node:util";
import { Leasehold, type Role } from "leasehold";

export const run = promisify(execFile);

function setting(name: string): string {
  const value = process.env[name];
  assert(value, `${name} is not set: run scripts/with-services scripts/test-typescript-sdk`);
  return value;
}

const psql = (url: string, statement: string) => run("psql", ["-X", "-v", "ON_ERROR_STOP=1", "-c", statement, url]);

/** Dropped when the test file ends. */
export async function createDatabase(): Promise<string> {
  const server = setting("LEASEHOLD_TEST_DATABASE_URL");
  const name = `typescript_${randomBytes(6).toString("hex")}`;
  await psql(server, `CREATE DATABASE ${name}`);
  after(() => psql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  return Object.assign(new URL(server), { pathname: name }).href;
}

export async function kill(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
}

export async function startFleet({ apiFlags = [] as string[] } = {}) {
  const children: ChildProcess[] = [];
  after(() => Promise.all(children.map(kill)));
  // The runner ends a file that has timed out with a signal, which would leave the roles running.
  process.once("SIGTERM", () => process.exit(1));
  process.once("exit", () => {
    for (const child of children) child.kill("SIGKILL");
  });

  const program = setting("LEASEHOLD_BIN");
  const database = await createDatabase();
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const env = {
    DATABASE_URL: database,
    AMQP_URL: setting("LEASEHOLD_TEST_AMQP_URL"),
    LEASEHOLD_NAMESPACE: new URL(database).pathname.slice(1),
    LEASEHOLD_SIGNING_SECRET: secret,
  };
  const command = async (...args: string[]) => (await run(program, args, { env })).stdout.trim();

  function start(...args: string[]) {
    const child = spawn(program, args, { env, stdio: ["ignore", "ignore", "pipe"] });
    children.push(child);
    const log = createInterface(child.stderr).on("line", (line) => {
      if (/ERROR|^error/.test(line)) console.error(line);
    });
    return { child, log };
  }

  function startApi(address = "127.0.0.1:0", ...flags: string[]) {
    const { child, log } = start("api", "--listen", address, ...flags);
    return new Promise<{ child: ChildProcess; url: string }>((resolve, reject) => {
      log.on("line", (line) => {
        const url = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
        if (url) resolve({ child, url });
      });
      child.once("exit", (code) => {
        reject(new Error(`the API exited with ${String(code)}`));
      });
    });
  }

  /** `port` is the one on which it takes apps' connections. */
  function startWorker() {
    const { child, log } = start("worker", "--poll", "100ms", "--listen", "127.0.0.1:0");
    const port = new Promise<number>((resolve) => {
      log.on("line", (line) => {
        const found = /apps can connect at ws:\/\/[\d.]+:(\d+)/.exec(line)?.[1];
        if (found) resolve(Number(found));
      });
    });
    return Object.assign(child, { port });
  }

  async function createKey(tenant: string, user: string, roles: Role[], permissions: string[] = []) {
    const who = ["--tenant", tenant, "--user", user];
    const grants = [...roles.map((role) => `--role=${role}`), ...permissions.map((name) => `--permission=${name}`)];
    await command("user", "set", ...who, ...grants);
    return command("key", "create", ...who);
  }

  await command("migrate");
  const worker = startWorker();
  // A shorter interval saves little waiting, and at 50 ms an idle reaper takes an eighth of a core.
  start("reaper", "--interval", "200ms");
  const { url } = await startApi(undefined, ...apiFlags);

  return {
    url,
    secret,
    worker,
    command,
    startWorker,
    startApi,
    createKey,
    createAppKey: (app: string) => command("key", "create", "--app", app),
    /** Kills this too when the test file ends. */
    adopt: (child: ChildProcess) => children.push(child),
    client: async (...user: Parameters<typeof createKey>) => new Leasehold({ url, apiKey: await createKey(...user) }),
    makeSchedulesDue: () => psql(database, "UPDATE schedules SET next_at = now()"),
    /** Saves waiting until a new build has been connected for long enough to get the tasks of one that has gone. */
    ageConnections: () => psql(database, "UPDATE app_connections SET live_since = now() - interval '1 min'"),
    /** Saves waiting for a dead worker's leases to run out. */
    expireLeases: () => psql(database, "UPDATE tasks SET lease_expires_at = now() WHERE status = 'running'"),
  };
}
