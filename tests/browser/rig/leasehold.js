// The real binary, on a database of its own.

import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import pg from "pg";

function setting(name) {
  if (!process.env[name]) throw new Error(`${name} is not set; see docs/contributing.md`);
  return process.env[name];
}

async function sql(statement, url = setting("LEASEHOLD_TEST_DATABASE_URL")) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** `secrets` are more variables for its processes. */
export async function install(secrets = {}) {
  const binary = setting("LEASEHOLD_BIN");
  const name = `console_${randomUUID().replaceAll("-", "")}`;
  const database = new URL(setting("LEASEHOLD_TEST_DATABASE_URL"));
  database.pathname = name;
  // Nothing is inherited, so that a developer's own settings cannot reach a test.
  const env = {
    LEASEHOLD_DATABASE_URL: database.href,
    // Words reach the API from a worker only through the broker.
    LEASEHOLD_AMQP_URL: setting("LEASEHOLD_TEST_AMQP_URL"),
    LEASEHOLD_NAMESPACE: name,
    ...secrets,
  };
  const exits = new Map();
  const apiLogs = new Map();

  const runWith = async (env, args) => (await promisify(execFile)(binary, args, { env })).stdout.trim();
  const run = (...args) => runWith(env, args);

  /** Once a line of the role's log fits `ready`, gives the match, the process and the log, which goes on growing. */
  function start(ready, ...args) {
    const child = spawn(binary, args, { env, stdio: ["ignore", "ignore", "pipe"] });
    const log = [];
    exits.set(child, once(child, "close"));
    return new Promise((resolve, reject) => {
      exits.get(child).then(() => reject(new Error(`${args[0]} ended:\n${log.join("\n")}`)), reject);
      createInterface(child.stderr).on("line", (line) => {
        log.push(line);
        if (/ERROR|panicked/.test(line)) console.error(line);
        if (ready.test(line)) resolve({ match: line.match(ready), child, log });
      });
    });
  }

  await sql(`CREATE DATABASE ${name}`);
  await run("migrate");
  return {
    run,
    /** Runs a command as someone who has a key, and not the database's address. */
    runThroughApi: (url, key, ...args) => runWith({ LEASEHOLD_URL: url, LEASEHOLD_API_KEY: key }, args),
    sql: (statement) => sql(statement, database.href),
    async startApi(...flags) {
      const { match, log } = await start(/listening on (\S+)/, "api", "--listen", "127.0.0.1:0", ...flags);
      apiLogs.set(match[1], log);
      return match[1];
    },
    /** The lines that the API at `url` has logged. */
    logOf: (url) => apiLogs.get(url),
    /** Gives the function that kills it. */
    async startWorker(...flags) {
      const usual = ["--poll", "50ms", "--name", "worker-1", "--listen", "127.0.0.1:0"];
      const { child } = await start(/taking tasks/, "worker", ...usual, ...flags);
      return async () => {
        child.kill("SIGKILL");
        await exits.get(child);
      };
    },
    startReaper: () => start(/sweeping/, "reaper", "--interval", "250ms"),
    async stop() {
      for (const child of exits.keys()) child.kill("SIGKILL");
      await Promise.all(exits.values());
      await sql(`DROP DATABASE ${name} WITH (FORCE)`);
    },
  };
}

/** A client of the HTTP API, which throws on a refusal. */
export function client(url, key) {
  return async (method, path, body) => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  };
}
