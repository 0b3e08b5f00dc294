//! The authorization code flow, with PKCE. What must be remembered between its two halves stays in the browser.

use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient},
};
use serde_json::Value;
use url::Url;

use super::{Identity, Oidc, Rejected};

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

fn invalid(why: impl std::fmt::Display) -> Rejected {
    Rejected::Invalid(why.to_string())
}

/// The library's own message says only at which stage it failed.
fn invalid_because(error: impl std::error::Error) -> Rejected {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| (*error).source());
    invalid(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

impl Oidc {
    async fn client(&self, callback: Url) -> Result<(Client, &str), Rejected> {
        let id = self.settings.client_id.as_deref().ok_or_else(|| invalid("single sign-on is not set up"))?;
        let (metadata, secret) = (self.provider.fresh().await?.metadata.clone(), self.settings.client_secret.clone());
        let client =
            CoreClient::from_provider_metadata(metadata, ClientId::new(id.into()), secret.map(ClientSecret::new));
        Ok((client.set_redirect_uri(RedirectUrl::from_url(callback)), id))
    }

    /// Where to send the browser, and what it must bring back in a cookie.
    pub async fn begin_sign_in(&self, callback: Url) -> Result<(Url, String), Rejected> {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (client, _) = self.client(callback).await?;
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let (url, state, nonce) = request
            .add_scopes(["profile", "email"].map(|scope| Scope::new(scope.into())))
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
            [expected, nonce, verifier] if expected == state => {
                (Nonce::new(nonce.into()), PkceCodeVerifier::new(verifier.into()))
            }
            _ => return Err(invalid("this sign-in was not started in this browser, or took too long")),
        };
        let (client, client_id) = self.client(callback).await?;
        let exchange =
            client.exchange_code(AuthorizationCode::new(code.into())).map_err(invalid)?.set_pkce_verifier(verifier);
        let tokens = exchange.request_async(&self.http).await.map_err(invalid_because)?;
        let token = tokens.id_token().ok_or_else(|| invalid("the provider sent no ID token"))?;
        // A token may be for other audiences too, such as Zitadel's project, if it was issued to this client.
        let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
        let verified = token.claims(&verifier, &nonce).map_err(invalid_because)?;
        let party = verified.authorized_party().map(|party| party.as_str());
        if verified.audiences().iter().any(|audience| audience.as_str() != client_id) && party != Some(client_id) {
            return Err(invalid("it is for other audiences too, and its `azp` does not name this client"));
        }
        let claims = self.claims(&token.to_string(), client_id).await?;
        match (self.identify(&claims), client.user_info_url()) {
            // The standard lets a provider leave all but `sub` out of the ID token.
            (Err(_) | Ok(Identity { is_on_trust: true, .. }), Some(url)) => {
                self.identify(&self.complete(claims, url, tokens.access_token().secret()).await?)
            }
            (identity, _) => identity,
        }
    }

    /// The ID token's claims, with those that the UserInfo endpoint gives for the same subject.
    async fn complete(&self, mut claims: Value, url: &str, access_token: &str) -> Result<Value, Rejected> {
        let asked =
            async { self.http.0.get(url).bearer_auth(access_token).send().await?.error_for_status()?.json().await };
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
