//! Puts each request that a known user was refused into the audit trail, whichever route or page refused it.

use std::sync::{Arc, Mutex, PoisonError};

use axum::{
    extract::{MatchedPath, Request, State},
    http::{Extensions, Method, StatusCode},
    middleware::Next,
    response::Response,
};
use leasehold_base::json;
use leasehold_engine::{
    access::Principal,
    model::audit::{AuditOutcome, AuditRecord},
};
use leasehold_store::AuditScope;

use crate::{problem::RefusalCode, state::Shared};

/// Filled in by whichever extractor learns who is asking.
#[derive(Clone, Default)]
struct Asker(Arc<Mutex<Option<Principal>>>);

pub(crate) fn note_asker(request: &Extensions, principal: &Principal) {
    if let Some(Asker(asker)) = request.get() {
        *asker.lock().unwrap_or_else(PoisonError::into_inner) = Some(principal.clone());
    }
}

pub(crate) async fn record(
    State(api): State<Shared>,
    route: Option<MatchedPath>,
    mut request: Request,
    next: Next,
) -> Response {
    let (asker, method, uri) = (Asker::default(), request.method().clone(), request.uri().clone());
    request.extensions_mut().insert(asker.clone());
    let response = next.run(request).await;

    // A read that finds nothing is no event, and a bad body or a full queue is about the request, not about a right.
    let status = response.status();
    let is_refusal = status == StatusCode::FORBIDDEN
        || (method != Method::GET && matches!(status, StatusCode::NOT_FOUND | StatusCode::CONFLICT));
    let asker = asker.0.lock().unwrap_or_else(PoisonError::into_inner).take().filter(|_| is_refusal);
    if let (Some(by), Some(route), Some(RefusalCode(code))) = (asker, route, response.extensions().get()) {
        let detail = serde_json::json!({"path": json::cut(uri.path(), 300), "code": code});
        let record = AuditRecord::done(&format!("{method} {}", route.as_str()), Some(by.actor_in(&by.tenant)), detail);
        if let Err(error) = api
            .store
            .record(AuditScope::under(&by.tenant), AuditRecord { outcome: AuditOutcome::Refused, ..record })
            .await
        {
            tracing::error!("a refusal could not be recorded: {error}");
        }
    }
    response
}
