//! What all requests share.

use std::sync::Arc;

use futures::future::BoxFuture;
use leasehold_broker::Relay;
use leasehold_definitions::files::draft::{Difference, Effect};
use leasehold_engine::model::review::Review;
use leasehold_store::Store;
use tokio_util::sync::CancellationToken;

use crate::{limits::Limiter, oidc::Oidc, watchers::Watchers};

pub(crate) struct Api {
    pub public_url: url::Url,
    /// Where apps connect, if not to each worker's own address.
    pub connect_url: Option<url::Url>,
    pub cors_origins: Vec<url::Url>,
    pub oidc: Option<Oidc>,
    pub after_apply: Option<AfterApply>,
    /// Makes the OpenAPI document, which describes the very route that serves it.
    pub document: fn() -> utoipa::openapi::OpenApi,
    pub http: leasehold_outbound::http::Client,
    pub store: Store,
    pub relay: Relay,
    pub watchers: Watchers,
    pub limiter: Limiter,
    /// Ends long polls and streams, which would otherwise hold up the shutdown.
    pub stopping: CancellationToken,
}

impl Api {
    /// `path` starts with a slash.
    pub fn url_of(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }

    pub fn linked(&self, review: Review) -> Review {
        review.linked(Some(self.public_url.as_str()))
    }

    pub async fn note_applied(&self, applied: &[Difference]) {
        if let Some(after_apply) =
            self.after_apply.as_ref().filter(|_| applied.iter().any(|it| it.effect != Effect::Unchanged))
        {
            after_apply().await;
        }
    }
}

pub(crate) type Shared = Arc<Api>;

pub type AfterApply = Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;
