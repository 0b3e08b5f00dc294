//! The HTTP API: intake and queries. It runs no step, and never waits for the broker.

mod console;
mod extract;
mod observe;
mod oidc;
mod openapi;
mod paging;
mod problem;
mod refusals;
mod routes;
mod state;
mod unknown_query;
mod watchers;

use std::sync::Arc;

use axum::{Router, extract::DefaultBodyLimit, http::StatusCode, middleware, serve::ListenerExt};
use leasehold_broker::Relay;
use leasehold_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    state::{Api, Shared},
    watchers::Watchers,
};

pub use extract::MAX_BODY_BYTES;
pub use oidc::{OidcSettings, TenantSource};
pub use openapi::document;
pub use problem::Problem;
pub use routes::{definitions::Applying, identity::UserView, schedules::ScheduleView};
pub use state::AfterApply;

#[derive(Clone, Default)]
pub struct Settings {
    /// Where browsers reach the console. The address listened on, unless stated.
    pub public_url: Option<url::Url>,
    pub oidc: Option<OidcSettings>,
    /// Runs once definitions have changed, before the request that changed them is answered.
    pub after_apply: Option<AfterApply>,
}

/// Returns once `stop` has been cancelled and the requests under way have been answered.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    relay: Relay,
    settings: Settings,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let listened_on = format!("http://{}", listener.local_addr()?).parse().map_err(std::io::Error::other);
    let public_url = settings.public_url.map_or(listened_on, Ok)?;
    let oidc = settings.oidc.map(oidc::Oidc::new).transpose().map_err(std::io::Error::other)?;
    let (after_apply, watchers) = (settings.after_apply, Watchers::default());
    let api = Arc::new(Api { public_url, oidc, after_apply, document, store, relay, watchers, stopping: stop.clone() });
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, router(api.clone())).with_graceful_shutdown(stop.cancelled_owned()) => served,
        () = api.watchers.run(&api.store, api.relay.broker()) => Ok(()),
    }
}

/// The method and path of everything that is served, the console included.
pub fn all_routes() -> Vec<(&'static str, String)> {
    let documented = openapi::operations().map(|(method, path, _)| (method, path));
    documented.chain(console::routes().into_iter().map(|(method, path, _)| (method, path.into()))).collect()
}

fn router(api: Shared) -> Router {
    Router::from(routes::all())
        .route_layer(middleware::from_fn(unknown_query::warn))
        .merge(console::router())
        .route_layer(middleware::from_fn_with_state(api.clone(), refusals::record))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "not_found", "there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "this route does not take that method")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(observe::request))
        .with_state(api)
}
