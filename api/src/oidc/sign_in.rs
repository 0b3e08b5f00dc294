//! The authorization code flow, with PKCE. What must be remembered between its two halves stays in the browser.

use oauth2::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    ExtraTokenFields, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, StandardRevocableToken,
    StandardTokenResponse, TokenResponse,
    basic::{BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse, BasicTokenType},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Identity, Oidc, provider::Rejected};

/// What OpenID Connect adds to an OAuth token response.
#[derive(Debug, Serialize, Deserialize)]
struct IdToken {
    id_token: Option<String>,
}

impl ExtraTokenFields for IdToken {}

type Client<Auth = EndpointSet, Token = EndpointMaybeSet> = oauth2::Client<
    BasicErrorResponse,
    StandardTokenResponse<IdToken, BasicTokenType>,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    Auth,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    Token,
>;

fn invalid(why: impl std::fmt::Display) -> Rejected {
    Rejected::Invalid(why.to_string())
}

/// The library's own message says only at which stage it failed.
fn invalid_because(error: impl std::error::Error) -> Rejected {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| (*error).source());
    invalid(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

/// The provider signs other kinds of token with the same keys.
fn is_id_token(token: &str, claims: &Value) -> bool {
    let is_plain = |kind: &str| matches!(kind.to_ascii_lowercase().trim_start_matches("application/"), "jwt" | "jose");
    let has_plain_header = jsonwebtoken::decode_header(token).is_ok_and(|header| {
        header.crit.is_none() && header.cty.is_none() && header.typ.as_deref().is_none_or(is_plain)
    });
    has_plain_header && claims["iss"].is_string() && claims["sub"].is_string() && !claims["iat"].is_null()
}

impl Oidc {
    async fn client(&self, callback: Url) -> Result<(Client, &str), Rejected> {
        let id = self.settings.client_id.as_deref().ok_or_else(|| invalid("single sign-on is not set up"))?;
        let metadata = &self.provider.fresh().await?.metadata;
        let client = Client::<EndpointNotSet, EndpointNotSet>::new(ClientId::new(id.into()))
            .set_auth_uri(metadata.authorization_endpoint.clone())
            .set_token_uri_option(metadata.token_endpoint.clone())
            .set_redirect_uri(RedirectUrl::from_url(callback));
        Ok(match &self.settings.client_secret {
            Some(secret) => (client.set_client_secret(ClientSecret::new(secret.clone())), id),
            None => (client, id),
        })
    }

    /// Where to send the browser, and what it must bring back in a cookie.
    pub async fn begin_sign_in(&self, callback: Url) -> Result<(Url, String), Rejected> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (client, _) = self.client(callback).await?;
        let nonce = CsrfToken::new_random();
        let (url, state) = (client.authorize_url(CsrfToken::new_random).add_extra_param("nonce", nonce.secret()))
            .add_scopes(super::SCOPES.map(|scope| Scope::new(scope.into())))
            .set_pkce_challenge(challenge)
            .url();
        Ok((url, format!("{}.{}.{}", state.secret(), nonce.secret(), verifier.secret())))
    }

    pub async fn finish_sign_in(
        &self,
        callback: Url,
        remembered: &str,
        state: &str,
        code: &str,
    ) -> Result<Identity, Rejected> {
        let parts: Vec<_> = remembered.split('.').collect();
        let (nonce, verifier) = match parts[..] {
            [expected, nonce, verifier] if expected == state => (nonce, PkceCodeVerifier::new(verifier.into())),
            _ => return Err(invalid("this sign-in was not started in this browser, or took too long")),
        };
        let (client, client_id) = self.client(callback).await?;
        let exchange =
            client.exchange_code(AuthorizationCode::new(code.into())).map_err(invalid)?.set_pkce_verifier(verifier);
        let tokens = exchange.request_async(&self.http).await.map_err(invalid_because)?;
        let token = tokens.extra_fields().id_token.as_ref().ok_or_else(|| invalid("the provider sent no ID token"))?;
        let claims = self.claims(token, &[client_id]).await?;
        if !is_id_token(token, &claims) {
            return Err(invalid("it is not an ID token"));
        }
        if claims["nonce"] != nonce {
            return Err(invalid("its `nonce` is not that of this sign-in"));
        }
        // A token may be for other audiences too, such as Zitadel's project, if it was issued to this client.
        let is_shared = claims["aud"].as_array().is_some_and(|all| all.iter().any(|audience| audience != client_id));
        if is_shared && claims["azp"] != client_id {
            return Err(invalid("it is for other audiences too, and its `azp` does not name this client"));
        }
        match (self.identify(&claims), &self.provider.known().await?.metadata.userinfo_endpoint) {
            // The standard lets a provider leave all but `sub` out of the ID token.
            (Err(_) | Ok(Identity { is_on_trust: true, .. }), Some(url)) => {
                self.identify(&self.complete(claims, url, tokens.access_token().secret()).await?)
            }
            (identity, _) => identity,
        }
    }

    /// The ID token's claims, with those that the UserInfo endpoint gives for the same subject.
    async fn complete(&self, mut claims: Value, url: &Url, access_token: &str) -> Result<Value, Rejected> {
        let asked = async {
            self.http.0.get(url.clone()).bearer_auth(access_token).send().await?.error_for_status()?.json().await
        };
        let info: serde_json::Map<String, Value> = asked.await.map_err(|error| {
            tracing::warn!("cannot read the OIDC provider's UserInfo: {error}");
            Rejected::Unavailable("the identity provider did not say who you are".into())
        })?;
        if info.get("sub") != Some(&claims["sub"]) {
            return Err(invalid("the provider's UserInfo is about someone else"));
        }
        info.into_iter().for_each(|(name, value)| claims[name] = value);
        Ok(claims)
    }
}
