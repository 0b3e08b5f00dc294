/** What the fetch-style handler and the Node server accept. Requests are signed by the reference library. */

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { after, test } from "node:test";
import { agent, createHandler, RetryLater, tool } from "leasehold";
import { serve } from "leasehold/node";
import { OLD_SECRET, SECRET, signed } from "./support/signing.js";

let runs = 0;
const app = {
  agents: [agent({ name: "greeter", planner: () => ({ type: "finish", output: "héllo", state: { runs: ++runs } }) })],
  tools: [
    tool({ name: "who", risk: "R0", run: (_, { tenant }) => ({ tenant, runs: ++runs }) }),
    tool({ name: "pay", risk: "R2", run: () => ++runs, lookup: (): false => false }),
    tool({ name: "busy", risk: "R0", run: () => Promise.reject(new RetryLater("busy", { seconds: 1.5 })) }),
    tool({ name: "bigint", risk: "R0", run: () => 1n }),
  ],
};
const options = { secret: [SECRET, OLD_SECRET], maxBodyBytes: 1000, onError: () => undefined };
const server = await serve(app, { ...options, port: 0 });
after(() => server.close());

const call = (name: string) => JSON.stringify({ call: { tool: name }, tenant: "acme", user: "ada", arguments: {} });
const step = (name: string) => JSON.stringify({ task: { agent: name }, step: 1, state: null });

for (const [kind, handle] of Object.entries({ fetch: createHandler(app, options), node: fetch })) {
  const post = (path: string, body: string, headers = signed(body)) =>
    handle(new Request(`${server.url}/any/prefix${path}`, { method: "POST", body, headers }));

  test(`${kind}: a signed step gets a decision`, async () => {
    const response = await post("/planners/greeter", step("greeter"));
    assert.deepEqual(await response.json(), { action: { type: "finish", output: "héllo" }, state: { runs } });
  });

  test(`${kind}: either secret works, and the tenant is the signed one`, async () => {
    const headers = { ...signed(call("who"), { secret: OLD_SECRET }), "leasehold-tenant": "other" };
    assert.deepEqual(await (await post("/tools/who", call("who"), headers)).json(), { tenant: "acme", runs });
  });

  test(`${kind}: nothing runs for a request that was not signed for it`, async () => {
    const [body, before] = [call("who"), runs];
    const refused: Record<string, [number, Promise<Response>]> = {
      unsigned: [401, post("/tools/who", body, {})],
      altered: [401, post("/tools/who", body.replace("acme", "evil"), signed(body))],
      "another secret": [401, post("/tools/who", body, signed(body, { secret: "whsec_b3RoZXI=" }))],
      old: [401, post("/tools/who", body, signed(body, { ageSeconds: 400 }))],
      "another tool's": [400, post("/tools/who", call("busy"))],
      "another agent's": [400, post("/planners/greeter", step("other"))],
      "not JSON": [400, post("/tools/who", "{")],
      "unknown tool": [404, post("/tools/constructor", call("constructor"))],
      "unknown route": [404, post("/", body)],
      "too large": [413, post("/tools/who", body + " ".repeat(1000))],
    };
    for (const [why, [status, response]] of Object.entries(refused)) assert.equal((await response).status, status, why);
    assert.equal(runs, before);
  });

  test(`${kind}: a lookup must be signed for its call, and false is not found`, async () => {
    const identity = { "leasehold-tenant": "acme", "leasehold-user": "ada", "leasehold-task": "t1" };
    const ask = (headers: object) =>
      handle(new Request(`${server.url}/lookups/pay?key=k1`, { headers: { ...identity, ...headers } }));
    assert.equal((await ask({ "leasehold-call": "m1" })).status, 401);
    assert.equal((await ask({ ...signed(""), "leasehold-call": "m2" })).status, 400);
    assert.deepEqual(await (await ask({ ...signed(""), "leasehold-call": "m1" })).json(), { found: false });
  });

  test(`${kind}: RetryLater names its pause, and a result that is not JSON is no clean failure`, async () => {
    const busy = await post("/tools/busy", call("busy"));
    assert.deepEqual([busy.status, busy.headers.get("retry-after")], [429, "2"]);
    assert.equal((await post("/tools/bigint", call("bigint"))).status, 500);
  });
}

test("there is no handler without a usable secret", () => {
  assert.throws(() => createHandler(app, { secret: "" }), /LEASEHOLD_SIGNING_SECRET/);
  for (const secret of ["whsec_", "not base64!", []]) assert.throws(() => createHandler(app, { secret }), /base64/);
});

test("closing the server lets a call under way finish", async () => {
  const gate = new EventEmitter();
  const slow = tool({ name: "slow", risk: "R0", run: () => (gate.emit("entered"), once(gate, "open")) });
  const closing = await serve({ tools: [slow] }, { secret: SECRET, port: 0 });
  const body = call("slow");
  const response = fetch(`${closing.url}/tools/slow`, { method: "POST", body, headers: signed(body) });
  await once(gate, "entered");
  const closed = closing.close();
  gate.emit("open", "done");
  assert.deepEqual(await (await response).json(), ["done"]);
  assert.equal((await response).headers.get("connection"), "close");
  await closed;
});
