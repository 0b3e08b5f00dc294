//! What all requests share.

use std::sync::Arc;

use futures::future::BoxFuture;
use leasehold_broker::Relay;
use leasehold_store::Store;
use tokio_util::sync::CancellationToken;

use crate::{limits::Limiter, oidc::Oidc, watchers::Watchers};

pub(crate) struct Api {
    pub public_url: url::Url,
    pub oidc: Option<Oidc>,
    pub after_apply: Option<AfterApply>,
    /// Makes the OpenAPI document, which describes the very route that serves it.
    pub document: fn() -> utoipa::openapi::OpenApi,
    pub store: Store,
    pub relay: Relay,
    pub watchers: Watchers,
    pub limiter: Limiter,
    /// Ends long polls and streams, which would otherwise hold up the shutdown.
    pub stopping: CancellationToken,
}

pub(crate) type Shared = Arc<Api>;

pub type AfterApply = Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>;
