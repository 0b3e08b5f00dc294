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
    /// `up`, `not_configured`, or `down`, also while a work queue takes no messages. Requests are served in each case,
    /// and whatever the next two say.
    broker: &'static str,
    /// `up`, `down`, or `unknown` until an upgrade is finalized.
    reaper: &'static str,
    /// `up`, or `down` if an agent's queue has no worker.
    workers: &'static str,
}

/// Whether requests can be served
#[utoipa::path(get, path = "/readyz", tag = "health", security(()), responses(
    (status = 200, description = "Ready", body = Readiness),
    (status = 503, description = "The database is unavailable or read-only", body = Problem, content_type = "application/problem+json"),
))]
pub(super) async fn readyz(State(api): State<Shared>) -> Answer<Json<Readiness>> {
    api.store.check_writable().await?;
    let (presence, word) = (api.store.presence().await?, |is_up| if is_up { "up" } else { "down" });
    Ok(Json(Readiness {
        database: "up",
        broker: api.relay.broker().map_or("not_configured", |_| word(api.relay.is_working())),
        reaper: presence.has_reaper.map_or("unknown", word),
        workers: word(presence.has_workers),
    }))
}

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "health", security(()), responses((status = 200, description = "OpenAPI", body = Object)))]
pub(super) async fn openapi_document(State(api): State<Shared>) -> Json<utoipa::openapi::OpenApi> {
    Json((api.document)())
}
