// An OpenID provider that is not ours: the `oidc-provider` package, with a login form that asks only for a name.

import { createPrivateKey, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { listen } from "./loopback.js";

export const CLIENT = { client_id: "console", client_secret: "a secret: with/odd+characters" };
export const AUDIENCE = "https://leasehold.test";

const REFUSAL = { error: "access_denied", error_description: "not assigned to this application" };
const LOGIN_FORM = `<!doctype html><form method="post"><label>Account <input name="account"></label>
  <button>Log in</button><button name="refuse" value="yes">Refuse</button></form>`;

export function signingKey(alg) {
  const pair =
    alg === "ES256"
      ? generateKeyPairSync("ec", { namedCurve: "P-256" })
      : generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...pair.privateKey.export({ format: "jwk" }), alg, kid: randomUUID() };
}

/** The same ID token, signed again with the `idToken` claims of its account. */
function withClaims(token, accounts, jwk) {
  const [header, payload] = token.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  const { idToken } = accounts[claims.sub] ?? {};
  if (!idToken) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...idToken })).toString("base64url")}`;
  const key = { key: createPrivateKey({ key: jwk, format: "jwk" }), dsaEncoding: "ieee-p1363" };
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}

/**
 * `accounts` holds each account's claims, by its `sub`. The package puts `sub` and `tenant` in the ID token, and the
 * rest in UserInfo. Those under `idToken` are added to the ID token as they are, since the package cannot be made to
 * state a second audience. It answers 503 until it is configured.
 */
export async function startProvider(t, accounts) {
  let provider;
  let algorithm;
  const issued = [];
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
    if (form.has("refuse")) return provider.interactionFinished(request, response, REFUSAL);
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

    /** Each code that was redeemed, and the tokens that it was redeemed for. */
    issued,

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
      provider.use(async (context, next) => {
        await next();
        const { body, oidc } = context;
        if (!body?.id_token) return;
        body.id_token = withClaims(body.id_token, accounts, keys[0]);
        issued.push(oidc.params.code, body.id_token, body.access_token);
      });
    },

    /** Answers for its keys as a gateway in front of it might. Gives a count of how often it has. */
    loseKeys() {
      let count = 0;
      provider.use(async (context, next) => {
        if (context.path !== "/jwks") return next();
        count += 1;
        context.body = { error: "maintenance" };
      });
      return () => count;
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
