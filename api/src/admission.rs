//! Holds each request to the limits on connections, keys and load, before anything else is done for it.

use axum::{
    body::{Body, HttpBody},
    extract::{ConnectInfo, Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use tokio::time::Instant;

use crate::{
    connections::Peer,
    console,
    extract::bearer_token,
    limits::{Ticket, too_many},
    problem::Answer,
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
) -> Answer<Response> {
    // A process that is only busy must not be taken for dead.
    if ["/healthz", "/readyz"].contains(&request.uri().path()) {
        return Ok(next.run(request).await);
    }
    let limiter = &api.limiter;
    if peer.is_over_limit {
        let detail = format!("this API takes {} connections", limiter.limits.connections);
        return Err(too_many("too_many_connections", detail));
    }
    let ticket = match bearer_token(request.headers()).or_else(|| console::session_of(request.headers())) {
        Some(key) => limiter.admit(key, Instant::now())?,
        None => Ticket::default(),
    };
    limiter.wait_for_turn().await?;
    request.extensions_mut().insert(ticket.clone());
    let response = limiter.backlog.count(next.run(request)).await;
    if response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    // A stream counts as open until its body is dropped.
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = ticket.clone()))))
}
