//! What an owner or an admin can do to a task.

use axum::{Json, extract::State, http::HeaderMap};
use leasehold_base::id::{Name, TaskId};
use leasehold_engine::commands::ForkRequest;
use leasehold_wire::{
    bulk_action::{BulkAction, BulkActionOutcome},
    task::TaskView,
};
use serde_json::Value;

use super::submit::{Accepted, accepted};
use crate::{
    extract::{Body, Caller, Path, idempotency_key},
    problem::Answer,
    state::Shared,
};

/// Cancel, pause or resume all the tasks that match a filter
///
/// It reaches the tasks that the user could act on one by one, and their descendants.
#[utoipa::path(post, path = "/v1/tasks/actions", tag = "tasks", request_body = BulkAction, responses((status = 200, description = "How many", body = BulkActionOutcome)))]
pub(super) async fn act_on_tasks(
    State(api): State<Shared>,
    Caller(by): Caller,
    Body(bulk): Body<BulkAction>,
) -> Answer<Json<BulkActionOutcome>> {
    Ok(Json(api.store.act_on_many(&by.principal, &bulk, by.now).await??))
}

/// Cancel a task and its descendants
///
/// A running task stops within a second. If a write was sent but its outcome is unknown, the task stays open until a
/// lookup or a reviewer finds out what happened.
#[utoipa::path(post, path = "/v1/tasks/{id}/cancel", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The task", body = TaskView)))]
pub(super) async fn cancel_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<TaskView>> {
    Ok(Json((&api.store.cancel(&by.principal, id).await??).into()))
}

/// Pause a task and its descendants: calls under way finish, and nothing new starts
#[utoipa::path(post, path = "/v1/tasks/{id}/pause", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The task", body = TaskView)))]
pub(super) async fn pause_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<TaskView>> {
    Ok(Json(TaskView::shown_to(&api.store.set_paused(&by.principal, id, true).await??, &by.principal)?))
}

/// Resume a paused task
#[utoipa::path(post, path = "/v1/tasks/{id}/resume", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The task", body = TaskView)))]
pub(super) async fn resume_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<TaskView>> {
    Ok(Json(TaskView::shown_to(&api.store.set_paused(&by.principal, id, false).await??, &by.principal)?))
}

/// Send a signal, whose payload is the body
///
/// One that comes before the task waits for it is kept.
#[utoipa::path(post, path = "/v1/tasks/{id}/signals/{name}", tag = "tasks", request_body = Value,
    params(("id" = TaskId, Path), ("name" = Name, Path), ("Idempotency-Key" = Option<String>, Header, description = "A second signal with this key is dropped")),
    responses((status = 200, description = "The task", body = TaskView))
)]
pub(super) async fn signal_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path((id, name)): Path<(TaskId, Name)>,
    headers: HeaderMap,
    Body(payload): Body<Value>,
) -> Answer<Json<TaskView>> {
    let key = idempotency_key(&headers)?;
    Ok(Json((&api.store.signal(&by.principal, id, &name, &payload, key.as_ref()).await??).into()))
}

/// Start a new task from a step of a final one
///
/// Writes that it or a descendant made are not made again: proposing one returns its stored result.
#[utoipa::path(post, path = "/v1/tasks/{id}/fork", tag = "tasks", request_body = Option<ForkRequest>, params(("id" = TaskId, Path)), responses((status = 202, description = "The new task", body = TaskView)))]
pub(super) async fn fork_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    Body(fork): Body<Option<ForkRequest>>,
) -> Answer<Accepted> {
    Ok(accepted(&api.store.fork(&by, id, fork.unwrap_or_default()).await??))
}

/// Start the task that undoes a final task's writes, last first
///
/// Asking again gives the same task.
#[utoipa::path(post, path = "/v1/tasks/{id}/compensate", tag = "tasks", params(("id" = TaskId, Path), Compensating), responses((status = 202, description = "The linked task", body = TaskView)))]
pub(super) async fn compensate_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    crate::extract::Query(Compensating { again }): crate::extract::Query<Compensating>,
) -> Answer<Accepted> {
    Ok(accepted(&api.store.compensate(&by.principal, id, again).await??))
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Compensating {
    /// Start a new compensation, of the writes that the last one left standing.
    #[serde(default)]
    again: bool,
}

/// List what you can do to a task now
///
/// It is what the console offers.
#[utoipa::path(get, path = "/v1/tasks/{id}/actions", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The actions", body = leasehold_engine::commands::offers::Offers)))]
pub(super) async fn list_actions(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<leasehold_engine::commands::offers::Offers>> {
    Ok(Json(api.store.offers(&by.principal, id).await??))
}
