// Bearer tokens from an identity provider.

import assert from "node:assert/strict";
import { AUDIENCE, signingKey, startProvider } from "../rig/provider.js";
import { scenario } from "../rig/scenario.js";
import { until } from "../rig/until.js";

/** Starts an API that trusts the provider. Gives whom it takes a token for, or how it refuses. */
async function trusting(rig, provider, ...flags) {
  const url = await rig.leasehold.startApi("--oidc-issuer", provider.issuer, "--oidc-audience", AUDIENCE, ...flags);
  return async (token) => {
    const response = await fetch(`${url}/v1/me`, { headers: { authorization: `Bearer ${await token}` } });
    const body = await response.json();
    return response.ok ? `${body.tenant}/${body.user} as ${body.roles}` : `${response.status} ${body.detail}`;
  };
}

scenario("a token names a stored user, and only for its audience and lifetime", async ({ t, rig, team }) => {
  const { tenant } = team;
  const accounts = { ada: { tenant, roles: ["admin"] }, stranger: { tenant }, linus: {}, root: { tenant: "ops" } };
  const [provider, impostor] = [await startProvider(t, accounts), await startProvider(t, accounts)];
  const keys = [signingKey("RS256")];
  provider.configure({ keys });
  impostor.configure({ keys });
  const who = await trusting(rig, provider);

  const token = await provider.accessToken("ada");
  assert.equal(await who(token), `${tenant}/ada as member`);
  assert.equal(await who(team.keys.linus.key), `${tenant}/linus as reviewer`);

  assert.match(await who(provider.accessToken("ada", { audience: "https://other.test" })), /^401 .*audience/);
  assert.match(await who(provider.accessToken("ada", { expiresIn: -60 })), /^401 .*expired/);
  assert.match(await who(impostor.accessToken("ada")), /^401 .*issuer/);
  assert.match(await who(provider.accessToken("linus")), /^401 .*`tenant` claim/);
  assert.match(await who(provider.accessToken("stranger")), /^401 /);
  assert.match(await who(provider.accessToken("root")), /^401 /, "a service has only keys");

  const [header, claims] = token.split(".");
  const signature = (await provider.accessToken("stranger")).split(".")[2];
  assert.match(await who(`${header}.${claims}.${signature}`), /^401 .*signature/);
  const unsigned = Buffer.from(JSON.stringify({ alg: "none", kid: keys[0].kid })).toString("base64url");
  assert.match(await who(`${unsigned}.${claims}.`), /^401 /);

  await team.api.grace("PUT", `/v1/tenants/${tenant}/users/ada`, { roles: ["member"], active: false });
  assert.match(await who(token), /^401 /);
});

scenario("a new signing key is picked up, and a withdrawn one stops working", async ({ t, rig, team }) => {
  const provider = await startProvider(t, { ada: { tenant: team.tenant } });
  const [withdrawn, kept, added] = ["ES256", "ES256", "RS256"].map(signingKey);
  const tokenUnder = (...keys) => {
    provider.configure({ keys });
    return provider.accessToken("ada");
  };
  const ada = `${team.tenant}/ada as member`;
  const underKept = await tokenUnder(kept);
  const underWithdrawn = await tokenUnder(withdrawn, kept);
  const who = await trusting(rig, provider);
  assert.equal(await who(underWithdrawn), ada);

  const underAdded = await tokenUnder(added, kept);
  await until("the new key to be accepted", async () => (await who(underAdded)) === ada);
  assert.equal(await who(underKept), ada);
  assert.match(await who(underWithdrawn), /^401 .*key/);
});

scenario("a provider that is down is a 503, unless its keys are already known", async ({ t, rig, team }) => {
  const provider = await startProvider(t, { ada: { tenant: team.tenant } });
  provider.configure();
  const token = await provider.accessToken("ada");
  const [warm, cold] = [await trusting(rig, provider), await trusting(rig, provider)];
  const ada = await warm(token);

  provider.goDown();
  assert.match(await cold(token), /^503 /);
  assert.deepEqual([ada, await warm(token)], Array(2).fill(`${team.tenant}/ada as member`));
});

scenario("a reply that is no key set leaves the known keys in use", async ({ t, rig, team }) => {
  const provider = await startProvider(t, { ada: { tenant: team.tenant } });
  provider.configure();
  const underUnknownKey = await provider.accessToken("ada");
  provider.configure();
  const [token, who] = [await provider.accessToken("ada"), await trusting(rig, provider)];
  const ada = await who(token);

  const asked = provider.loseKeys();
  await until("the keys to be asked for again", async () => /^401 /.test(await who(underUnknownKey)) && asked() > 0);
  assert.deepEqual([ada, await who(token)], Array(2).fill(`${team.tenant}/ada as member`));
});

scenario("other claims can name the user and the tenant", async ({ t, rig, team }) => {
  const email = "ada@example.com";
  await team.api.grace("PUT", `/v1/tenants/${team.tenant}/users/${email}`, { roles: ["auditor"] });
  const provider = await startProvider(t, {
    verified: { email, email_verified: true, org: team.tenant },
    unverified: { email, email_verified: false, org: team.tenant },
    silent: { email, org: team.tenant },
    ada: { tenant: "ops" },
  });
  provider.configure();

  const byEmail = await trusting(rig, provider, "--oidc-user-claim", "email", "--oidc-tenant-claim", "org");
  assert.equal(await byEmail(provider.accessToken("verified")), `${team.tenant}/${email} as auditor`);
  assert.match(await byEmail(provider.accessToken("unverified")), /^401 .*not verified/);
  assert.match(await byEmail(provider.accessToken("silent")), /^401 .*not verified/);

  const inOneTenant = await trusting(rig, provider, "--oidc-tenant", team.tenant);
  assert.equal(await inOneTenant(provider.accessToken("ada")), `${team.tenant}/ada as member`);
});
