// Signing in to the console through an identity provider.

import assert from "node:assert/strict";
import { follow, heading, press } from "../rig/browser.js";
import { CLIENT } from "../rig/provider.js";
import { scenario } from "../rig/scenario.js";
import { logIn, offering, signedInAs } from "../rig/sign-in.js";

scenario("single sign-on leads to the page that was asked for, for stored users only", async (context) => {
  const { tenant } = context.team;
  const { atProvider } = await offering(context, { ada: { tenant }, stranger: { tenant } });

  const page = await atProvider();
  assert.equal(await press(page, "Refuse"), 401);
  await follow(page, "single sign-on");
  await logIn(page, "ada");
  assert.equal(await signedInAs(page), `ada · ${tenant}`);
  assert.match(page.url(), /\/console\/tasks\?status=failed$/);

  const stranger = await atProvider();
  assert.equal(await logIn(stranger, "stranger"), 403);
  assert.match(await stranger.getByRole("alert").innerText(), /not an active user/);
});

scenario("a sign-in is finished only by the browser that began it", async (context) => {
  const { atProvider } = await offering(context, { ada: { tenant: context.team.tenant } });
  const [first, second] = [await atProvider(), await atProvider()];
  // Without its cookie the first browser is turned away, and its code is left unused.
  await first.context().clearCookies({ name: "leasehold_sign_in" });
  assert.equal(await logIn(first, "ada"), 401);

  assert.equal((await second.goto(first.url())).status(), 401);
  assert.match(await second.getByRole("alert").innerText(), /not started in this browser/);
  await second.goto(new URL("/console", second.url()).href);
  assert.equal(await heading(second), "Sign in");
});

scenario("a public client signs in by an email address that only UserInfo gives", async (context) => {
  const [{ tenant, api }, email] = [context.team, "ada@example.com"];
  await api.grace("PUT", `/v1/tenants/${tenant}/users/${email}`, { roles: ["member"] });
  const accounts = { u1: { email, email_verified: true }, u2: { email, email_verified: false } };
  const { atProvider } = await offering(context, accounts, {
    client: { client_id: CLIENT.client_id, token_endpoint_auth_method: "none" },
    flags: ["--oidc-user-claim", "email", "--oidc-tenant", tenant],
  });

  const page = await atProvider();
  assert.equal(await logIn(page, "u1"), 200);
  assert.equal(await signedInAs(page), `${email} · ${tenant}`);
  assert.equal(await logIn(await atProvider(), "u2"), 401);
});
