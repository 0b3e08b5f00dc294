//! Holds each request to the limits on connections and keys, before anything else is done for it.

use axum::{
    body::{Body, HttpBody},
    extract::{ConnectInfo, Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use tokio::time::Instant;

use crate::{
    connections::Peer,
    console,
    extract::bearer_token,
    limits::{Ticket, too_many},
    state::Shared,
};

/// It must be the outermost layer, since the client owes nothing more once its headers are here.
pub(crate) async fn hold_connection(ConnectInfo(peer): ConnectInfo<Peer>, request: Request, next: Next) -> Response {
    let _handling = peer.handle();
    let mut response = next.run(request).await;
    if peer.is_over_limit {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

pub(crate) async fn admit(
    State(api): State<Shared>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    next: Next,
) -> Response {
    let key = bearer_token(request.headers()).or_else(|| console::session_of(request.headers()));
    let admitted = match key {
        // A process that is only busy must not be taken for dead.
        _ if ["/healthz", "/readyz"].contains(&request.uri().path()) => Ok(Ticket::default()),
        _ if peer.is_over_limit => Err(too_many(
            "too_many_connections",
            format!("this API takes {} connections", api.limiter.limits.connections),
        )),
        Some(key) => api.limiter.admit(key, Instant::now()),
        None => Ok(Ticket::default()),
    };
    let ticket = match admitted {
        Ok(ticket) => ticket,
        Err(problem) => return problem.into_response(),
    };
    request.extensions_mut().insert(ticket.clone());
    let response = next.run(request).await;
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    // A stream counts as open until its body is dropped.
    response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = ticket.clone())))
}
