//! The HTTP API: intake and queries. It runs no step, and never waits for the broker.

mod admission;
mod connections;
mod console;
mod drafts;
mod extract;
mod feed;
mod gateway;
mod limits;
mod observe;
mod oidc;
mod openapi;
mod paging;
mod participant;
mod prefix;
mod problem;
mod refusals;
mod routes;
mod state;
mod unknown_query;
mod waiting;
mod watchers;

use std::{sync::Arc, time::Duration};

use axum::{Router, extract::DefaultBodyLimit, http::StatusCode, middleware};
use leasehold_broker::Relay;
use leasehold_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};

use crate::{
    connections::{Acceptor, Peer},
    limits::Limiter,
    state::{Api, Shared},
    watchers::Watchers,
};

pub use extract::MAX_BODY_BYTES;
pub use gateway::mcp::{server_config, tool_list, unanswered};
pub use limits::Limits;
pub use oidc::{OidcSettings, TenantSource};
pub use openapi::document;
pub use problem::Problem;
pub use routes::{
    agents::{Compared, TryRequest},
    definitions::Applying,
    identity::{NewKey as KeyMade, UserView},
    schedules::ScheduleView,
};
pub use state::AfterApply;

/// How long the requests under way get after a stop. It is longer than a statement may take.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(6);

#[derive(Clone, Default)]
pub struct Settings {
    /// Where browsers reach the console. The address listened on, unless stated.
    pub public_url: Option<url::Url>,
    /// Where apps connect. Each listening worker's own address, unless stated.
    pub connect_url: Option<url::Url>,
    /// The pages that may call the API from a browser.
    pub cors_origins: Vec<url::Url>,
    pub oidc: Option<OidcSettings>,
    pub limits: Limits,
    /// Runs once definitions have changed, before the request that changed them is answered.
    pub after_apply: Option<AfterApply>,
}

/// Returns once `stop` has been cancelled and the requests under way have been answered, or have had their time.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    relay: Relay,
    settings: Settings,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let listened_on = format!("http://{}", listener.local_addr()?).parse().map_err(std::io::Error::other);
    let (is_stated, public_url) = (settings.public_url.is_some(), settings.public_url.map_or(listened_on, Ok)?);
    let recording = record_public_url(store.clone(), public_url.to_string(), is_stated);
    let recording = tokio::spawn(stop.clone().run_until_cancelled_owned(recording));
    // Tasks from this process should find it there, but a database that takes no writes must not keep it from serving.
    let _ = tokio::time::timeout(Duration::from_secs(1), recording).await;
    let oidc = settings.oidc.map(oidc::Oidc::new).transpose().map_err(std::io::Error::other)?;
    let (after_apply, watchers) = (settings.after_apply, Watchers::default());
    let (limiter, stopping) = (Limiter::new(settings.limits), stop.clone());
    let api = Arc::new(Api {
        public_url,
        connect_url: settings.connect_url,
        cors_origins: settings.cors_origins.clone(),
        oidc,
        after_apply,
        document,
        http: leasehold_outbound::http::Client::new()?,
        store,
        relay,
        watchers,
        limiter,
        stopping,
    });
    let acceptor = Acceptor::new(listener, settings.limits.connections.get() as usize, settings.limits.client_timeout);
    let service = router(api.clone(), &settings.cors_origins).into_make_service_with_connect_info::<Peer>();
    let give_up = async {
        stop.cancelled().await;
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        served = axum::serve(acceptor, service).with_graceful_shutdown(stop.clone().cancelled_owned()) => served,
        () = give_up => Ok(()),
        () = api.watchers.run(&api.store, &api.relay) => Ok(()),
    }
}

async fn record_public_url(store: Store, url: String, is_stated: bool) {
    while let Err(error) = store.record_public_url(&url, is_stated).await {
        tracing::debug!("{error}");
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}

/// The method and path of everything that is served, the console included.
pub fn all_routes() -> Vec<(&'static str, String)> {
    let documented = openapi::operations().map(|(method, path, _)| (method, path));
    documented.chain(console::routes().into_iter().map(|(method, path, _)| (method, path.into()))).collect()
}

/// No cookie goes with such a request, so it reaches nothing of the console's.
fn cors(origins: &[url::Url]) -> CorsLayer {
    let origins: Vec<_> = origins.iter().filter_map(|url| url.origin().ascii_serialization().parse().ok()).collect();
    let layer = CorsLayer::new().allow_origin(origins).allow_methods(AllowMethods::mirror_request());
    layer
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([axum::http::header::RETRY_AFTER, axum::http::header::WWW_AUTHENTICATE])
        .max_age(Duration::from_secs(600))
}

fn router(api: Shared, cors_origins: &[url::Url]) -> Router {
    let router = routed(api.clone());
    let router = if cors_origins.is_empty() { router } else { router.layer(cors(cors_origins)) };
    let prefix = api.public_url.path().trim_end_matches('/').to_owned();
    let router = router.layer(middleware::from_fn(admission::hold_connection)).with_state(api);
    match prefix.is_empty() {
        true => router,
        false => Router::new().fallback_service(router).layer(middleware::from_fn_with_state(prefix, prefix::apply)),
    }
}

fn routed(api: Shared) -> Router<Shared> {
    Router::from(routes::all())
        .route_layer(middleware::from_fn(unknown_query::warn))
        .merge(console::router())
        .route_layer(middleware::from_fn_with_state(api.clone(), refusals::record))
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "not_found", "there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "this route does not take that method")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(api.clone(), admission::admit))
        .layer(middleware::from_fn(observe::request))
}
