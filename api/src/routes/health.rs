//! The routes that need no key.

use axum::{Json, extract::State};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    problem::{Answer, Problem},
    state::Shared,
};

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", tag = "health", security(()), responses((status = 200, description = "Alive", body = String)))]
pub(super) async fn healthz() -> &'static str {
    "ok"
}

#[derive(Serialize, ToSchema)]
pub(super) struct Readiness {
    database: &'static str,
    /// `up`, `down` or `not_configured`. Requests are served in each case.
    broker: &'static str,
}

/// Whether requests can be served
#[utoipa::path(get, path = "/readyz", tag = "health", security(()), responses(
    (status = 200, description = "Ready", body = Readiness),
    (status = 503, description = "The database is unavailable", body = Problem, content_type = "application/problem+json"),
))]
pub(super) async fn readyz(State(api): State<Shared>) -> Answer<Json<Readiness>> {
    api.store.ping().await?;
    let broker = api.relay.broker().map_or("not_configured", |_| if api.relay.is_connected() { "up" } else { "down" });
    Ok(Json(Readiness { database: "up", broker }))
}

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "health", security(()), responses((status = 200, description = "OpenAPI", body = Object)))]
pub(super) async fn openapi_document(State(api): State<Shared>) -> Json<utoipa::openapi::OpenApi> {
    Json((api.document)())
}
