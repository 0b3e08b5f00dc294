//! Threads, their messages and tokens, and steering any task with a message.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use leasehold_base::{
    id::{Tag, TaskId, UserName},
    json,
};
use leasehold_engine::{access::Principal, model::thread::ThreadMessage};
use leasehold_store::Idempotency;
use leasehold_wire::{
    page::Page,
    thread::{Accepted, Content, NewMessage, NewThreadToken, ThreadOutline, ThreadToken, ThreadView},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    extract::{Body, Caller, Path, Query, header, idempotency_key},
    paging::PageQuery,
    participant::Participant,
    problem::Answer,
    state::{Api, Shared},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Whose {
    /// The caller's own, unless stated.
    pub owner: Option<UserName>,
}

/// Send a message to a thread
#[utoipa::path(post, path = "/v1/threads/{key}/messages", tag = "threads", request_body = NewMessage,
    params(("key" = String, Path), ("Idempotency-Key" = Option<String>, Header, description = "Repeating it in this thread gives the same message")),
    responses((status = 202, description = "Stored", body = Accepted))
)]
pub(super) async fn post_message(
    State(api): State<Shared>,
    sender: Participant,
    Path(key): Path<Tag>,
    headers: HeaderMap,
    Body(message): Body<NewMessage>,
) -> Answer<(StatusCode, Json<Accepted>)> {
    let accepted =
        sender.post(&api, &key, message, idempotency_key(&headers)?, header(&headers, "traceparent")).await?;
    Ok((StatusCode::ACCEPTED, Json(accepted)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Steering {
    content: Content,
}

/// Steer a task with a message
///
/// Its writes that have not been sent are withdrawn, and its planner hears the message at its next step.
#[utoipa::path(post, path = "/v1/tasks/{id}/messages", tag = "tasks", request_body = Steering,
    params(("id" = TaskId, Path), ("Idempotency-Key" = Option<String>, Header, description = "Repeating it gives the same message")),
    responses((status = 202, description = "Stored", body = Accepted))
)]
pub(super) async fn steer_task(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    headers: HeaderMap,
    Body(Steering { content }): Body<Steering>,
) -> Answer<(StatusCode, Json<Accepted>)> {
    let once = idempotency_key(&headers)?.map(|key| Idempotency { key, request_digest: json::digest(&content) });
    let accepted = api.store.steer_task(&by.principal, id, content, once.as_ref()).await??;
    Ok((StatusCode::ACCEPTED, Json(accepted)))
}

/// List a user's threads, newest first
#[utoipa::path(get, path = "/v1/threads", tag = "threads", params(Whose, PageQuery), responses((status = 200, description = "A page", body = Page<ThreadOutline>)))]
pub(super) async fn list_threads(
    State(api): State<Shared>,
    reader: Participant,
    Query(whose): Query<Whose>,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<ThreadOutline>>> {
    let (by, paging) = (reader.with_a_key()?, page.paging(|id| id.parse().ok())?);
    let threads = api.store.threads(&by.principal, whose.owner.as_ref(), paging).await??;
    let Page { items, next_cursor } = page.page(threads, |thread| thread.id.to_string());
    Ok(Json(Page { items: items.into_iter().map(|thread| thread.outline).collect(), next_cursor }))
}

/// Get a thread, with its running turn
#[utoipa::path(get, path = "/v1/threads/{key}", tag = "threads", params(("key" = String, Path), Whose), responses((status = 200, description = "The thread", body = ThreadView)))]
pub(super) async fn get_thread(
    State(api): State<Shared>,
    reader: Participant,
    Path(key): Path<Tag>,
    Query(whose): Query<Whose>,
) -> Answer<Json<ThreadView>> {
    let thread = reader.thread(&api, whose.owner.as_ref(), &key).await?;
    Ok(Json(api.store.thread_view(&reader.by, &thread, reader.is_token()).await??))
}

/// List a thread's messages, oldest first
#[utoipa::path(get, path = "/v1/threads/{key}/messages", tag = "threads", params(("key" = String, Path), Whose, PageQuery),
    responses((status = 200, description = "A page", body = Page<ThreadMessage>)))]
pub(super) async fn list_messages(
    State(api): State<Shared>,
    reader: Participant,
    Path(key): Path<Tag>,
    Query(whose): Query<Whose>,
    Query(page): Query<PageQuery>,
) -> Answer<Json<Page<ThreadMessage>>> {
    let thread = reader.thread(&api, whose.owner.as_ref(), &key).await?;
    let messages = api.store.messages(&thread, page.paging(|position| position.parse().ok())?, false).await?;
    let Page { items, next_cursor } = page.page_of(messages, |(position, _)| position.to_string());
    Ok(Json(Page { items: items.into_iter().map(|(_, message)| message).collect(), next_cursor }))
}

/// Erase a thread, with the payloads of its turns
#[utoipa::path(delete, path = "/v1/threads/{key}", tag = "threads", params(("key" = String, Path), Whose), responses((status = 204, description = "Erased")))]
pub(super) async fn erase_thread(
    State(api): State<Shared>,
    caller: Participant,
    Path(key): Path<Tag>,
    Query(whose): Query<Whose>,
) -> Answer<StatusCode> {
    erase(&api, &caller.with_a_key()?.principal, whose.owner.as_ref(), &key).await.map(|()| StatusCode::NO_CONTENT)
}

/// A turn that is running needs a moment to hear that it has been cancelled.
pub(crate) async fn erase(api: &Api, by: &Principal, owner: Option<&UserName>, key: &Tag) -> Answer<()> {
    let mut pauses = std::iter::repeat_n(Duration::from_millis(250), 12);
    loop {
        let thread = api.store.thread(by, owner, key).await??;
        match (api.store.erase_thread(by, &thread).await?, pauses.next()) {
            (Err(refusal), Some(pause)) if refusal.code == "thread_busy" => tokio::time::sleep(pause).await,
            (erased, _) => return Ok(erased?),
        }
    }
}

/// Make a short-lived token with which a browser takes part in this thread
#[utoipa::path(post, path = "/v1/threads/{key}/tokens", tag = "threads", params(("key" = String, Path)), request_body = NewThreadToken,
    responses((status = 201, description = "It is shown this once", body = ThreadToken)))]
pub(super) async fn create_thread_token(
    State(api): State<Shared>,
    caller: Participant,
    Path(key): Path<Tag>,
    Body(asked): Body<Option<NewThreadToken>>,
) -> Answer<(StatusCode, Json<ThreadToken>)> {
    let token = api.store.create_thread_token(&caller.with_a_key()?, &key, &asked.unwrap_or_default()).await??;
    Ok((StatusCode::CREATED, Json(token)))
}
