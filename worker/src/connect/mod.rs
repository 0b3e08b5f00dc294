//! Takes apps' WebSocket connections.

mod session;

use std::sync::Arc;

use axum::{
    Router,
    extract::{State, WebSocketUpgrade},
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    response::{IntoResponse, Response},
    routing::get,
    serve::ListenerExt,
};
use leasehold_wire::app::CONNECT_PATH;
use tokio::net::TcpListener;

use crate::{apps::messages::MAX_FRAME_BYTES, worker::Worker};

/// Takes no more once the worker drains. Those that it has go on until they are closed.
pub(crate) async fn listen(worker: Arc<Worker>, listener: TcpListener) {
    let draining = worker.draining.clone();
    let router = Router::new().route(CONNECT_PATH, get(upgrade)).route("/healthz", get("ok")).with_state(worker);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    draining.run_until_cancelled(axum::serve(listener, router).into_future()).await;
}

async fn upgrade(State(worker): State<Arc<Worker>>, headers: HeaderMap, socket: WebSocketUpgrade) -> Response {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let secret =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, it)| it.trim());
    match worker.store.authenticate_app(secret).await {
        _ if worker.draining.is_cancelled() => {
            (StatusCode::SERVICE_UNAVAILABLE, "this worker is stopping").into_response()
        }
        Ok(Some(key)) => {
            let socket = socket.max_message_size(MAX_FRAME_BYTES).max_frame_size(MAX_FRAME_BYTES);
            socket.on_upgrade(async move |socket| session::serve(&worker, socket, key).await)
        }
        Ok(None) => (StatusCode::UNAUTHORIZED, "send an app's or an operator's key as a bearer token").into_response(),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database is unavailable").into_response(),
    }
}
