// The `oidc-provider` package, on the port and with the clients that the arguments give. Clients may also register
// themselves. Whoever comes to sign in is `ada`, and a token is a JWT whose audience is the resource that was asked for.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, clients] = process.argv.slice(2).map((argument) => JSON.parse(argument));
const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [{ ...key, alg: "ES256" }] },
  clients,
  clientDefaults: { id_token_signed_response_alg: "ES256" },
  claims: { openid: ["sub"], profile: ["name"], email: ["email"] },
  cookies: { keys: [randomUUID()] },
  ttl: { AccessToken: 600, ClientCredentials: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({
        audience,
        scope: "refunds",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg: "ES256" } },
      }),
    },
  },
});
provider.on("grant.success", ({ oidc }) => console.log(`granted ${oidc.params.grant_type}`));
provider.on("grant.error", (_, error) => console.log(`refused ${error.error}: ${error.error_detail}`));

async function signIn(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: "ada" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const answer = provider.callback();
const route = (request, response) => (request.url.startsWith("/interaction/") ? signIn : answer)(request, response);
createServer(route).listen(port, "127.0.0.1", () => console.log("listening"));
