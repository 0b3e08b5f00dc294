//! Whole records: exporting a task, and erasing a task or a user.

use std::io;

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, stream};
use leasehold_base::{
    id::{TaskId, Tenant, UserName},
    json,
};
use leasehold_engine::model::{audit::AuditRecord, review::Review};
use leasehold_store::{AuditScope, Listed, Paging};
use leasehold_wire::{
    bulk::ReviewFilter,
    erasure::Erasure,
    task::{CallView, TaskRecord, TaskView},
    timeline::Event,
};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::{
    extract::{Caller, Path, Query},
    paging::MAX_LIMIT,
    problem::Answer,
    state::Shared,
};

/// Export a task with its events, calls, reviews and signals
///
/// The export is recorded in the audit trail.
#[utoipa::path(get, path = "/v1/tasks/{id}/export", tag = "tasks", params(("id" = TaskId, Path)), responses((status = 200, description = "The record", body = TaskRecord)))]
pub(super) async fn export_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
) -> Answer<Response> {
    let (store, by) = (api.store.clone(), by.principal);
    let task = store.task(&by, id).await??;
    let record = AuditRecord::done("task.exported", Some(by.actor_in(&task.tenant)), serde_json::json!({}));
    store.record(AuditScope::of_task(&task), record).await?;

    let (view, signals) = (json::encode(&TaskView::from(&*task)), json::encode(&store.signals(&task).await?));
    let start = format!(r#"{{"task":{view},"signals":{signals}"#);
    let source = (store, task.head(), by);
    let events = list(
        "events",
        source.clone(),
        |event: &Event| event.seq,
        async |(store, task, _), paging| store.events(&task, paging).await.map_err(io::Error::other),
    );
    let place = |call: &CallView| (call.step as i32, call.position as i32);
    let calls = list("calls", source.clone(), place, async |(store, task, _), paging| {
        Ok(store.calls(&task, paging).await.map_err(io::Error::other)?.map(|call| CallView::new(&call, &task.owner)))
    });
    let reviews = list(
        "reviews",
        source,
        |review: &Review| review.id,
        move |(store, _, by), paging| async move {
            let its_own = ReviewFilter { task_id: Some(id), ..ReviewFilter::default() };
            store.reviews(&by, &its_own, paging).await.map_err(io::Error::other)?.map_err(io::Error::other)
        },
    );
    let text =
        stream::iter([Ok(start)]).chain(events).chain(calls).chain(reviews).chain(stream::iter([Ok("}".into())]));
    Ok(([(header::CONTENT_TYPE, "application/json")], Body::from_stream(text)).into_response())
}

/// One more member of a JSON object, read a page at a time. A failure part-way breaks the connection.
fn list<Source: Clone, Key, T: Serialize, F: Future<Output = io::Result<Listed<T>>>>(
    name: &str,
    source: Source,
    key_of: fn(&T) -> Key,
    read: impl Fn(Source, Paging<Key>) -> F,
) -> impl Stream<Item = io::Result<String>> {
    let start = format!(r#","{name}":["#);
    let pages = stream::try_unfold(Some(None), move |after: Option<Option<Key>>| {
        let page = after.map(|after| (after.is_none(), read(source.clone(), Paging { limit: MAX_LIMIT, after })));
        async move {
            let Some((is_first, page)) = page else { return Ok(None) };
            let Listed { items, is_cut } = page.await?;
            let next = items.last().filter(|_| is_cut || items.len() == MAX_LIMIT).map(|last| Some(key_of(last)));
            let comma = if is_first || items.is_empty() { "" } else { "," };
            let end = if next.is_none() { "]" } else { "" };
            Ok(Some((format!("{comma}{}{end}", items.iter().map(json::encode).collect::<Vec<_>>().join(",")), next)))
        }
    });
    stream::iter([Ok(start)]).chain(pages)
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

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Erasing {
    /// Cancel the user's tasks that have not ended, which are otherwise left alone and reported.
    #[serde(default)]
    cancel: bool,
}

/// Erase all that a user owns
///
/// That is the payloads of their tasks, and their threads, memories and files. The user and the audit trail stay. Repeat
/// it until `complete` is true.
#[utoipa::path(delete, path = "/v1/tenants/{tenant}/users/{user}/data", tag = "identity",
    params(("tenant" = String, Path), ("user" = String, Path), Erasing),
    responses((status = 200, description = "What was erased, and what remains", body = Erasure))
)]
pub(super) async fn erase_user(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path((tenant, user)): Path<(Tenant, UserName)>,
    Query(Erasing { cancel }): Query<Erasing>,
) -> Answer<Json<Erasure>> {
    Ok(Json(api.store.erase_user(Some(&by.principal), (&tenant, &user), cancel).await??))
}
