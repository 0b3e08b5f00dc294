//! OpenID Connect: bearer tokens for the API, and sign-in to the console.
//!
//! A token only says who someone is. Their rights are the grants stored here, since a task must be able to check its
//! owner's long after any token has expired.

pub(crate) mod sign_in;

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation, jwk::JwkSet};
use leasehold_domain::id::{Tenant, UserName};
use openidconnect::{IssuerUrl, core::CoreProviderMetadata};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

/// A key that the provider has withdrawn stops working within this time.
const REFRESH: Duration = Duration::from_secs(300);
/// A token with an unknown key id makes us look for new keys, but no more often than this.
const MIN_REFRESH: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct OidcSettings {
    pub issuer: String,
    /// What a bearer token must be for. Without it, none is taken.
    pub audience: Option<String>,
    /// Without it, the console offers sign-in by key only.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub user_claim: String,
    pub tenant: TenantSource,
}

#[derive(Clone)]
pub enum TenantSource {
    Claim(String),
    Fixed(Tenant),
}

#[derive(Debug)]
pub(crate) enum Rejected {
    /// The provider could not be asked.
    Unavailable(String),
    Invalid(String),
}

struct Provider {
    metadata: CoreProviderMetadata,
    keys: JwkSet,
}

#[derive(Default)]
struct Cache {
    provider: Option<Arc<Provider>>,
    tried_at: Option<Instant>,
}

pub(crate) struct Oidc {
    pub settings: OidcSettings,
    http: reqwest::Client,
    cache: Mutex<Cache>,
}

impl Oidc {
    pub fn new(settings: OidcSettings) -> reqwest::Result<Self> {
        let http =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(10));
        Ok(Self { settings, http: http.build()?, cache: Mutex::default() })
    }

    /// Who a signed token for this audience names.
    pub async fn verify(&self, token: &str, audience: &str) -> Result<(Tenant, UserName), Rejected> {
        let invalid = |error: jsonwebtoken::errors::Error| Rejected::Invalid(error.to_string());
        let header = jsonwebtoken::decode_header(token).map_err(invalid)?;
        let key_in = |provider: &Provider| match (&header.kid, &provider.keys.keys[..]) {
            (Some(id), _) => provider.keys.find(id).cloned(),
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        };
        let key = match key_in(&*self.provider(REFRESH).await?) {
            Some(key) => key,
            None => key_in(&*self.provider(MIN_REFRESH).await?)
                .ok_or(Rejected::Invalid("its key is not the issuer's".into()))?,
        };
        // The algorithm follows from the key. With a published secret, anyone could sign.
        let key = DecodingKey::from_jwk(&key).map_err(invalid)?;
        if key.family() == AlgorithmFamily::Hmac {
            return Err(Rejected::Invalid("it is not signed with a private key".into()));
        }
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.validate_nbf, validation.leeway) = (true, 10);
        self.identify(&jsonwebtoken::decode::<Value>(token, &key, &validation).map_err(invalid)?.claims)
    }

    fn identify(&self, claims: &Value) -> Result<(Tenant, UserName), Rejected> {
        fn name<T: std::str::FromStr>(claims: &Value, claim: &str) -> Result<T, Rejected> {
            claims[claim]
                .as_str()
                .and_then(|name| name.parse().ok())
                .ok_or_else(|| Rejected::Invalid(format!("its `{claim}` claim is missing or no valid name")))
        }
        if self.settings.user_claim == "email" && claims["email_verified"] == false {
            return Err(Rejected::Invalid("its email address is not verified".into()));
        }
        let tenant = match &self.settings.tenant {
            TenantSource::Claim(claim) => name(claims, claim)?,
            TenantSource::Fixed(tenant) => tenant.clone(),
        };
        Ok((tenant, name(claims, &self.settings.user_claim)?))
    }

    /// Asks the provider again if the last try was longer ago. While it is down, what it last said is used.
    async fn provider(&self, max_age: Duration) -> Result<Arc<Provider>, Rejected> {
        let mut cache = self.cache.lock().await;
        let max_age = if cache.provider.is_some() { max_age } else { MIN_REFRESH };
        if cache.tried_at.is_none_or(|at| at.elapsed() >= max_age) {
            match self.discover().await {
                Ok(provider) => cache.provider = Some(provider.into()),
                Err(error) => tracing::warn!("cannot read the OIDC provider's metadata: {error}"),
            }
            cache.tried_at = Some(Instant::now());
        }
        cache.provider.clone().ok_or_else(|| Rejected::Unavailable("the identity provider cannot be reached".into()))
    }

    async fn discover(&self) -> Result<Provider, Box<dyn std::error::Error + Send + Sync>> {
        let metadata = CoreProviderMetadata::discover_async(
            IssuerUrl::new(self.settings.issuer.clone())?,
            &Http(self.http.clone()),
        )
        .await?;
        let keys = self.http.get(metadata.jwks_uri().as_str()).send().await?.json::<Value>().await?;
        // A key of a type that is not supported must not hide the others.
        let keys =
            keys["keys"].as_array().into_iter().flatten().filter_map(|key| serde_json::from_value(key.clone()).ok());
        Ok(Provider { metadata, keys: JwkSet { keys: keys.collect() } })
    }
}

/// Lends the library our HTTP client.
struct Http(reqwest::Client);

impl<'c> openidconnect::AsyncHttpClient<'c> for Http {
    type Error = reqwest::Error;
    type Future = futures::future::BoxFuture<'c, reqwest::Result<openidconnect::HttpResponse>>;

    fn call(&'c self, request: openidconnect::HttpRequest) -> Self::Future {
        Box::pin(async move {
            let answer = self.0.execute(request.try_into()?).await?;
            let mut response = openidconnect::HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = answer.bytes().await?.into();
            Ok(response)
        })
    }
}
