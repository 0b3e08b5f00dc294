//! Gives each request an id and a span, and counts it.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request},
    http::{HeaderName, HeaderValue, Method},
    middleware::Next,
    response::{IntoResponse, Response},
};
use leasehold_base::id::Tag;
use leasehold_telemetry::metrics;
use tracing::{Instrument, field::Empty};

use crate::{extract::header, problem::Problem};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

pub(crate) async fn request(matched: Option<MatchedPath>, mut request: Request, next: Next) -> Response {
    let (started, is_read) = (Instant::now(), request.method() == Method::GET);
    // Any text can be a method or a path, so only a route of ours becomes a label.
    let is_usual = [Method::GET, Method::POST, Method::PUT, Method::DELETE].contains(request.method());
    let route =
        matched.filter(|_| is_usual).map_or("other".into(), |path| format!("{} {}", request.method(), path.as_str()));
    let stated = header(request.headers(), REQUEST_ID.as_str()).and_then(|id| id.parse::<Tag>().ok());
    let id = stated.map_or_else(|| uuid::Uuid::now_v7().to_string(), |id| id.to_string());

    let span = match ["GET /healthz", "GET /readyz"].contains(&&*route) {
        true => tracing::Span::none(),
        false => {
            tracing::info_span!("request", otel.name = route, otel.kind = "server", request_id = id, trace_id = Empty)
        }
    };
    let inherited = header(request.headers(), TRACEPARENT.as_str());
    leasehold_telemetry::join(&span, inherited);
    let traceparent = span.in_scope(|| leasehold_telemetry::traceparent(inherited));
    span.record("trace_id", leasehold_telemetry::trace_id(&traceparent));
    request.headers_mut().extend(HeaderValue::try_from(traceparent).ok().map(|value| (TRACEPARENT, value)));

    let answer = next.run(request).instrument(span);
    // A change goes on to its end even if the client hangs up.
    let mut response = if is_read {
        answer.await
    } else {
        tokio::spawn(answer).await.unwrap_or_else(|_| Problem::internal().into_response())
    };
    metrics::HTTP_REQUESTS.with_label_values(&[&route, response.status().as_str()]).inc();
    metrics::HTTP_DURATION.with_label_values(&[&route]).observe(started.elapsed().as_secs_f64());
    response.headers_mut().extend(HeaderValue::try_from(id).ok().map(|value| (REQUEST_ID, value)));
    response
}
