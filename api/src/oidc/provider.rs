//! What the identity provider publishes about itself: its endpoints and its keys.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jsonwebtoken::jwk::JwkSet;
use oauth2::{AuthUrl, TokenUrl};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

/// A key that the provider has withdrawn stops working within this time.
const REFRESH: Duration = Duration::from_secs(300);
/// Anyone can send a token with an unknown key id, and must not make us ask more often than this.
const MIN_REFRESH: Duration = Duration::from_secs(2);

/// Those fields of the discovery document that are used.
#[derive(Deserialize)]
pub(super) struct Metadata {
    issuer: String,
    jwks_uri: url::Url,
    pub authorization_endpoint: AuthUrl,
    pub token_endpoint: Option<TokenUrl>,
    pub userinfo_endpoint: Option<url::Url>,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

pub(super) struct Provider {
    pub metadata: Metadata,
    pub keys: JwkSet,
}

/// While the provider is down, what it last said is used.
pub(super) struct Cached {
    issuer: String,
    http: Http,
    last: Mutex<Option<Arc<Provider>>>,
    /// Locked for as long as the provider is being asked.
    tried_at: tokio::sync::Mutex<Option<Instant>>,
}

impl Cached {
    pub fn new(issuer: String, http: Http) -> Self {
        Self { issuer, http, last: Mutex::default(), tried_at: Default::default() }
    }

    /// Never waits for another request's refresh, so a provider that hangs does not hold up every good token.
    pub async fn known(&self) -> Result<Arc<Provider>, Rejected> {
        let is_due = self.tried_at.try_lock().is_ok_and(|at| at.is_none_or(|at| at.elapsed() >= REFRESH));
        let last = self.last().clone();
        match last {
            Some(provider) if !is_due => Ok(provider),
            _ => self.fresh().await,
        }
    }

    pub async fn fresh(&self) -> Result<Arc<Provider>, Rejected> {
        let mut tried_at = self.tried_at.lock().await;
        if tried_at.is_none_or(|at| at.elapsed() >= MIN_REFRESH) {
            match self.discover().await {
                Ok(provider) => *self.last() = Some(provider.into()),
                Err(error) => tracing::warn!("cannot read the OIDC provider's metadata: {error}"),
            }
            *tried_at = Some(Instant::now());
        }
        self.last().clone().ok_or_else(|| Rejected::Unavailable("the identity provider cannot be reached".into()))
    }

    fn last(&self) -> MutexGuard<'_, Option<Arc<Provider>>> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn discover(&self) -> Result<Provider, Box<dyn std::error::Error + Send + Sync>> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let metadata: Metadata = self.http.get_json(&url).await?;
        if metadata.issuer != self.issuer {
            return Err(format!("it names the issuer `{}`, not `{}`", metadata.issuer, self.issuer).into());
        }
        let KeySet { keys } = self.http.get_json(metadata.jwks_uri.as_str()).await?;
        // A key of a type that is not supported must not hide the others.
        let keys = keys.into_iter().filter_map(|key| serde_json::from_value(key).ok());
        Ok(Provider { metadata, keys: JwkSet { keys: keys.collect() } })
    }
}

/// Lends the library our HTTP client.
#[derive(Clone)]
pub(super) struct Http(pub reqwest::Client);

impl Http {
    pub fn new() -> reqwest::Result<Self> {
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        client.timeout(Duration::from_secs(10)).build().map(Self)
    }

    async fn get_json<T: serde::de::DeserializeOwned>(&self, url: &str) -> reqwest::Result<T> {
        self.0.get(url).header("accept", "application/json").send().await?.error_for_status()?.json().await
    }
}

impl<'c> oauth2::AsyncHttpClient<'c> for Http {
    type Error = reqwest::Error;
    type Future = futures::future::BoxFuture<'c, reqwest::Result<oauth2::HttpResponse>>;

    fn call(&'c self, request: oauth2::HttpRequest) -> Self::Future {
        Box::pin(async move {
            let answer = self.0.execute(request.try_into()?).await?;
            let mut response = oauth2::HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = answer.bytes().await?.into();
            Ok(response)
        })
    }
}

#[derive(Debug)]
pub(crate) enum Rejected {
    /// The provider could not be asked.
    Unavailable(String),
    Invalid(String),
}
