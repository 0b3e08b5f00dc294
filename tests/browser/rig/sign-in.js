// A console that offers single sign-on, and the steps of signing in to it.

import assert from "node:assert/strict";
import { follow, press } from "./browser.js";
import { CLIENT, signingKey, startProvider } from "./provider.js";
import { until } from "./until.js";

export async function logIn(page, account) {
  await page.getByLabel("Account").fill(account);
  return press(page, "Log in");
}

export const signedInAs = (page) => page.locator(".who span").innerText();

/** Starts a provider with these accounts, and a console that offers it. */
export async function offering({ t, rig, newPage }, accounts, { client = CLIENT, flags = [] } = {}) {
  const provider = await startProvider(t, accounts);
  const secret = client.client_secret ? ["--oidc-client-secret", client.client_secret] : [];
  const settings = ["--oidc-issuer", provider.issuer, "--oidc-client-id", client.client_id, ...secret, ...flags];
  const consoleUrl = await rig.leasehold.startApi(...settings);
  provider.configure({ keys: [signingKey("RS256")], consoleUrl, client });
  const log = rig.leasehold.logOf(consoleUrl);
  const open = () => newPage({ origins: [consoleUrl, provider.issuer] });

  let reused;
  /** The provider's login form, in a browser that neither it nor the console remembers. */
  async function afresh() {
    reused ??= await open();
    await reused.context().clearCookies();
    await reused.goto(`${consoleUrl}/console/sign-in/oidc?next=/console/submit`);
    return reused;
  }

  function assertNoTokenLogged() {
    // Part by part, since a cause that is cut short would hold only some of a token.
    const parts = provider.issued.flatMap((token) => token.split("."));
    assert.deepEqual(
      log.filter((line) => parts.some((part) => line.includes(part))),
      [],
    );
  }

  return {
    /** Opens the provider's login form in a new browser. */
    async atProvider() {
      const page = await open();
      await page.goto(`${consoleUrl}/console/tasks?status=failed`);
      await follow(page, "single sign-on");
      return page;
    },

    /** Signs in, and gives the user whom the console takes the account for. */
    async userOf(account) {
      const page = await afresh();
      assert.equal(await logIn(page, account), 200, `${account} was refused:\n${log.join("\n")}`);
      assertNoTokenLogged();
      return (await signedInAs(page)).split(" · ")[0];
    },

    /** Asserts that the account gets no session, and that the cause is logged. With none, the provider refuses. */
    async refuses(account, status, cause) {
      const [page, before] = [await afresh(), log.length];
      assert.equal(await (account ? logIn(page, account) : press(page, "Refuse")), status, account);
      assert.equal((await page.request.get(`${consoleUrl}/console`, { maxRedirects: 0 })).status(), 303);
      const isRefusal = (line) => /WARN.*refused/.test(line);
      assert.match(await until("the refusal to be logged", () => log.slice(before).find(isRefusal)), cause);
      assertNoTokenLogged();
    },
  };
}
