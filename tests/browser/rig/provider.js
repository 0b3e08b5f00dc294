// An OpenID provider that is not ours: the `oidc-provider` package, with a login form that asks only for a name.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { listen } from "./loopback.js";

export const CLIENT = { client_id: "console", client_secret: "a secret: with/odd+characters" };
export const AUDIENCE = "https://leasehold.test";

const LOGIN_FORM = `<!doctype html><form method="post"><label>Account <input name="account"></label>
  <button>Log in</button><button name="refuse" value="yes">Refuse</button></form>`;

export function signingKey(alg) {
  const pair =
    alg === "ES256"
      ? generateKeyPairSync("ec", { namedCurve: "P-256" })
      : generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...pair.privateKey.export({ format: "jwk" }), alg, kid: randomUUID() };
}

/** `accounts` holds each account's claims, by its `sub`. It answers 503 until it is configured. */
export async function startProvider(t, accounts) {
  let provider;
  let algorithm;
  const server = await listen((request, response) => {
    if (!provider) return response.writeHead(503).end();
    return request.url.startsWith("/interaction/")
      ? interact(request, response)
      : provider.callback()(request, response);
  });
  t.after(server.stop);
  const issuer = server.foreignUrl;

  async function interact(request, response) {
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_FORM);
    const form = new URLSearchParams(await text(request));
    if (form.has("refuse")) return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = form.get("account");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid profile email");
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  return {
    issuer,

    /** The first key signs, and all are published. Calling it again rotates them. */
    configure({ keys = [signingKey("ES256")], consoleUrl = server.url, client = CLIENT } = {}) {
      algorithm = keys[0].alg;
      provider = new Provider(issuer, {
        jwks: { keys },
        clients: [
          {
            ...client,
            redirect_uris: [`${consoleUrl}/console/sign-in/oidc/callback`],
            id_token_signed_response_alg: algorithm,
          },
        ],
        claims: { openid: ["sub", "tenant"], email: ["email", "email_verified"] },
        findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
        extraTokenClaims: (_, token) => accounts[token.accountId],
        pkce: { required: () => true },
        cookies: { keys: [randomUUID()] },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
        // Its own pages load fonts from elsewhere.
        features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
        renderError(context, out) {
          context.body = out;
        },
      });
    },

    goDown() {
      provider = undefined;
    },

    async accessToken(accountId, { audience = AUDIENCE, expiresIn = 600 } = {}) {
      const jwt = { sign: { alg: algorithm } };
      const resourceServer = new provider.ResourceServer(audience, { audience, accessTokenFormat: "jwt", jwt });
      const client = await provider.Client.find(CLIENT.client_id);
      return new provider.AccessToken({ accountId, client, resourceServer, expiresIn }).save();
    },
  };
}
