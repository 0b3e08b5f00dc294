//! The HTTP API: intake and queries. It runs no step, and never waits for the broker.

mod extract;
mod openapi;
mod paging;
mod problem;
mod routes;
mod watchers;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request},
    http::{Method, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use leasehold_dispatch::Relay;
use leasehold_store::Store;
pub use openapi::document;
pub use problem::Problem;
pub use routes::{definitions::Applying, identity::UserView, schedules::ScheduleView};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::watchers::Watchers;

pub const MAX_BODY_BYTES: usize = 1 << 20;

struct Api {
    store: Store,
    relay: Relay,
    watchers: Watchers,
    /// Ends long polls and streams, which would otherwise hold up the shutdown.
    stopping: CancellationToken,
}

type Shared = Arc<Api>;

/// Returns once `stop` has been cancelled and the requests under way have been answered.
pub async fn serve(listener: TcpListener, store: Store, relay: Relay, stop: CancellationToken) -> std::io::Result<()> {
    let api = Arc::new(Api { store, relay, watchers: Watchers::default(), stopping: stop.clone() });
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        served = axum::serve(listener, router(api.clone())).with_graceful_shutdown(stop.cancelled_owned()) => served,
        () = api.watchers.run(&api.store, api.relay.broker()) => Ok(()),
    }
}

fn router(api: Shared) -> Router {
    Router::from(routes::all())
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "not_found", "there is no such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "this route does not take that method")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(see_through))
        .with_state(api)
}

/// A change goes on to its end even if the client hangs up, and joins the client's trace.
async fn see_through(request: Request, next: Next) -> Response {
    if request.method() == Method::GET {
        return next.run(request).await;
    }
    let span = tracing::info_span!("request", method = %request.method(), path = request.uri().path());
    leasehold_telemetry::join(&span, extract::header(request.headers(), "traceparent"));
    tokio::spawn(next.run(request).instrument(span)).await.unwrap_or_else(|_| Problem::internal().into_response())
}
