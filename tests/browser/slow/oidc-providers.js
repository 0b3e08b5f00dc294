// Signing in with claims in the shapes that hosted providers give them. Each refusal must be logged with its cause.

import assert from "node:assert/strict";
import { CLIENT } from "../rig/provider.js";
import { scenario } from "../rig/scenario.js";
import { offering } from "../rig/sign-in.js";

const MEMBER = { roles: ["member"] };
const email = "ada@example.com";
const UNVERIFIED = /email address is not verified/;

const byClaim = (claim, { tenant }, ...more) => ({
  flags: ["--oidc-user-claim", claim, "--oidc-tenant", tenant, ...more],
});

scenario("an ID token may give `updated_at` as text, as Auth0's does", async (context) => {
  const { team } = context;
  await team.add("auth0|64f1", MEMBER);
  const accounts = { "auth0|64f1": { tenant: team.tenant, idToken: { updated_at: "2025-03-12T09:41:07.512Z" } } };
  const { userOf } = await offering(context, accounts);
  assert.equal(await userOf("auth0|64f1"), "auth0|64f1");
});

scenario("an ID token may have a second audience, as Zitadel's does, if `azp` names the console", async (context) => {
  const { tenant } = context.team;
  const aud = [CLIENT.client_id, "project-2291"];
  const { userOf, refuses } = await offering(context, {
    ada: { tenant, idToken: { aud, azp: CLIENT.client_id } },
    grace: { tenant, idToken: { aud, azp: "project-2291" } },
    linus: { tenant, idToken: { aud } },
    elsewhere: { tenant, idToken: { aud: ["project-2291"], azp: CLIENT.client_id } },
  });
  assert.equal(await userOf("ada"), "ada");
  await refuses("grace", 401, /`azp` does not name this client/);
  await refuses("linus", 401, /`azp` does not name this client/);
  await refuses("elsewhere", 401, /audience/);
});

scenario("an address is verified by `email_verified`, also as text, or by Entra's `xms_edov`", async (context) => {
  await context.team.add(email, MEMBER);
  const accounts = {
    text: { idToken: { email, email_verified: "true" } },
    "text-false": { idToken: { email, email_verified: "false" } },
    silent: { idToken: { email } },
    entra: { idToken: { email, xms_edov: true } },
    "entra-false": { idToken: { email, xms_edov: false } },
    contradicted: { idToken: { email, email_verified: false, xms_edov: true } },
  };
  const { userOf, refuses } = await offering(context, accounts, byClaim("email", context.team));
  for (const account of ["text", "entra"]) assert.equal(await userOf(account), email);
  await refuses("silent", 401, /not verified; see `--oidc-trust-email`/);
  for (const account of ["text-false", "entra-false", "contradicted"]) await refuses(account, 401, UNVERIFIED);
});

scenario("--oidc-trust-email takes an address with no flag, but not one marked unverified", async (context) => {
  await context.team.add(email, MEMBER);
  const accounts = {
    silent: { idToken: { email } },
    unverified: { idToken: { email, email_verified: false } },
    "entra-false": { idToken: { email, xms_edov: false } },
    "in-userinfo": { email, email_verified: false },
    split: { email, email_verified: false, idToken: { email } },
  };
  const { userOf, refuses } = await offering(context, accounts, byClaim("email", context.team, "--oidc-trust-email"));
  assert.equal(await userOf("silent"), email);
  for (const account of ["unverified", "entra-false", "in-userinfo", "split"]) await refuses(account, 401, UNVERIFIED);
});

scenario("a user's name may start with `_` or `-`, and hold `'` or `#EXT#`", async (context) => {
  const { team } = context;
  const names = ["_kQ3xT9", "-Zp81mA", "o'brien@example.com", "ada_example.com#EXT#@acme.onmicrosoft.com"];
  const { userOf } = await offering(context, Object.fromEntries(names.map((name) => [name, { tenant: team.tenant }])));
  for (const name of names) {
    await team.add(name, MEMBER);
    assert.equal(await userOf(name), name);
  }
});

scenario("an address matches the one stored user who differs only in case, and never one of two", async (context) => {
  for (const name of [email, "sam@example.com", "Sam@example.com"]) await context.team.add(name, MEMBER);
  const accounts = {
    recased: { email: "Ada@Example.COM", email_verified: true },
    exact: { email: "Sam@example.com", email_verified: true },
    ambiguous: { email: "SAM@example.com", email_verified: true },
  };
  const { userOf, refuses } = await offering(context, accounts, byClaim("email", context.team));
  assert.equal(await userOf("recased"), email);
  assert.equal(await userOf("exact"), "Sam@example.com");
  await refuses("ambiguous", 403, /`SAM@example.com` matches several users/);
});

scenario("two subjects that differ in case are two people, even if they look like addresses", async (context) => {
  const { team } = context;
  const stored = ["sam@example.com", "Sam@example.com", email];
  for (const name of stored) await team.add(name, MEMBER);
  const accounts = Object.fromEntries([...stored, "Ada@example.com"].map((sub) => [sub, { tenant: team.tenant }]));
  const { userOf, refuses } = await offering(context, accounts);
  for (const sub of ["sam@example.com", "Sam@example.com"]) assert.equal(await userOf(sub), sub);
  await refuses("Ada@example.com", 403, /`Ada@example.com` is not an active user/);
});

scenario("the log says why the provider refused, and which claim or user is missing", async (context) => {
  const { tenant } = context.team;
  const { refuses } = await offering(context, { ada: {}, stranger: { tenant } });
  await refuses(undefined, 401, /access_denied: not assigned to this application/);
  await refuses("ada", 401, /`tenant` claim is missing/);
  await refuses("stranger", 403, new RegExp(`\`stranger\` is not an active user of \`${tenant}\``));
});
