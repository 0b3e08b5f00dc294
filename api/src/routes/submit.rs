//! Intake. A 202 is sent only after the commit.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, HeaderName, StatusCode, header::LOCATION},
};
use leasehold_base::{effort, id::Tag, json, refusal::Refusal};
use leasehold_engine::{access::Role, commands::Submission, model::task::Task};
use leasehold_store::{Authenticated, Idempotency};
use leasehold_wire::task::TaskView;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    extract::{Body, Caller, header, idempotency_key},
    problem::Answer,
    state::{Api, Shared},
};

const MAX_BATCH: usize = 1000;

pub(super) type Accepted = (StatusCode, [(HeaderName, String); 1], Json<TaskView>);

pub(super) fn accepted(task: impl Into<TaskView>) -> Accepted {
    let task = task.into();
    (StatusCode::ACCEPTED, [(LOCATION, format!("/v1/tasks/{}", task.id))], Json(task))
}

/// Submit a task
#[utoipa::path(post, path = "/v1/tasks", tag = "tasks", request_body = Submission,
    params(("Idempotency-Key" = Option<String>, Header, description = "The same user repeating it gets the same task")),
    responses((status = 202, description = "Stored", body = TaskView, headers(("Location" = String))))
)]
pub(super) async fn submit_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    headers: HeaderMap,
    Body(task): Body<Submission>,
) -> Answer<Accepted> {
    Ok(accepted(&submit(&api, &by, idempotency_key(&headers)?, header(&headers, "traceparent"), vec![task]).await?[0]))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Batch {
    #[schema(max_items = 1000)]
    tasks: Vec<Submission>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct AcceptedBatch {
    items: Vec<TaskView>,
}

/// Submit up to 1,000 tasks, all or none
#[utoipa::path(post, path = "/v1/tasks/batch", tag = "tasks", request_body = Batch,
    params(("Idempotency-Key" = Option<String>, Header, description = "The same user repeating it gets the same tasks")),
    responses((status = 202, description = "Stored", body = AcceptedBatch))
)]
pub(super) async fn submit_batch(
    State(api): State<Shared>,
    Caller(by): Caller,
    headers: HeaderMap,
    Body(batch): Body<Batch>,
) -> Answer<(StatusCode, Json<AcceptedBatch>)> {
    if !(1..=MAX_BATCH).contains(&batch.tasks.len()) {
        return Err(Refusal::invalid("invalid_body", format!("a batch has 1 to {MAX_BATCH} tasks")).into());
    }
    let items = submit(&api, &by, idempotency_key(&headers)?, header(&headers, "traceparent"), batch.tasks)
        .await?
        .iter()
        .map(Into::into)
        .collect();
    Ok((StatusCode::ACCEPTED, Json(AcceptedBatch { items })))
}

pub(crate) async fn submit(
    api: &Api,
    by: &Authenticated,
    key: Option<Tag>,
    traceparent: Option<&str>,
    submissions: Vec<Submission>,
) -> Answer<Vec<Task>> {
    by.principal.require(Role::Member)?;
    let key = key.map(|key| Idempotency { key, request_digest: json::digest(&submissions) });
    let (traceparent, is_batch) = (leasehold_telemetry::traceparent(traceparent), submissions.len() > 1);
    let admit = |(index, submission): (usize, Submission)| {
        submission.admit(&by.principal, Some(traceparent.clone()), by.context()).map_err(|refusal| match is_batch {
            true => Refusal { message: format!("tasks[{index}]: {refusal}"), ..refusal },
            false => refusal,
        })
    };
    let admitted = effort::as_one_step(|| submissions.into_iter().enumerate().map(admit).collect());
    Ok(api.store.submit_admitted(by, admitted, key.as_ref()).await??)
}
