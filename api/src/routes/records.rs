//! A task's whole record: exporting it, and erasing its payloads.

use axum::{Json, extract::State, http::StatusCode};
use leasehold_base::id::TaskId;
use leasehold_engine::model::audit::AuditRecord;
use leasehold_store::AuditScope;
use leasehold_wire::task::TaskRecord;

use crate::{
    extract::{Caller, Path},
    problem::Answer,
    state::Shared,
};

/// Export a task with its events, calls and reviews
///
/// The export is recorded in the audit trail.
#[utoipa::path(get, path = "/v1/tasks/{id}/export", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The record", body = TaskRecord)))]
pub(super) async fn export_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<TaskRecord>> {
    let (store, by) = (&api.store, &by.principal);
    let task = store.task(by, id).await??;
    let record = AuditRecord::done("task.exported", Some(by.actor_in(&task.tenant)), serde_json::json!({}));
    store.record(AuditScope::of_task(&task), record).await?;
    Ok(Json(store.whole_record(by, &task).await??))
}

/// Erase a final task's payloads
///
/// Its status, times, usage and audit trail stay. Children and forks are tasks of their own.
#[utoipa::path(delete, path = "/v1/tasks/{id}", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 204, description = "Erased")))]
pub(super) async fn erase_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<StatusCode> {
    api.store.erase(&by.principal, id).await??;
    Ok(StatusCode::NO_CONTENT)
}
