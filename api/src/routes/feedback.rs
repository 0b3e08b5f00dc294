//! People's feedback on a task.

use axum::{Json, extract::State};
use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_wire::{
    feedback::{Feedback, NewFeedback},
    page::Page,
};

use crate::{
    extract::{Body, Caller, Path},
    participant::Decider,
    problem::Answer,
    state::Shared,
};

/// Score a task
///
/// Its owner and reviewers may, and so may its thread's token. It replaces what the same user gave before.
#[utoipa::path(post, path = "/v1/tasks/{id}/feedback", tag = "tasks", request_body = NewFeedback, params(("id" = TaskId, Path)), responses((status = 200, description = "Stored", body = Feedback)))]
pub(super) async fn give_feedback(
    State(api): State<Shared>,
    Decider(who): Decider,
    Path(id): Path<TaskId>,
    Body(feedback): Body<NewFeedback>,
) -> Answer<Json<Feedback>> {
    if let Some(token) = &who.token {
        api.store
            .turn_of(&who.thread(&api, None, &token.key).await?, id)
            .await?
            .ok_or_else(|| Refusal::not_found("task"))?;
    }
    Ok(Json(api.store.give_feedback(&who.by.principal, id, feedback).await??))
}

/// List the feedback on a task
#[utoipa::path(get, path = "/v1/tasks/{id}/feedback", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "All of it", body = Page<Feedback>)))]
pub(super) async fn list_feedback(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Json<Page<Feedback>>> {
    let items = api.store.feedback(&api.store.task_head(&by.principal, id).await??).await?;
    Ok(Json(Page::whole(items)))
}
