//! The events of a task or a thread, as a list or as a stream that can be resumed.

use std::convert::Infallible;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response, Sse, sse},
};
use futures::{Stream, StreamExt, stream};
use leasehold_base::{
    id::{Tag, TaskId, UserName},
    json,
};
use leasehold_wire::{page::Page, thread::Cursor, timeline::Event};
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use crate::{
    drafts::Edit,
    extract::{Caller, Path, Query, header},
    feed::{Item, TaskFeed, ThreadFeed},
    paging::PageQuery,
    participant::Participant,
    problem::{Answer, Problem},
    state::Shared,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// A stream also has `text.delta` and `text.reset`.
    #[serde(default)]
    #[param(required = false)]
    deltas: bool,
}

/// List a task's events, or follow them
///
/// With `Accept: text/event-stream` they come live, with `seq` as the id, until the task ends.
#[utoipa::path(get, path = "/v1/tasks/{id}/events", tag = "tasks",
    params(("id" = TaskId, Path), PageQuery, Wanted, ("Last-Event-ID" = Option<i64>, Header, description = "Resumes a stream after this `seq`")),
    responses(
        (status = 200, description = "A page, or the stream", content((Page<Event> = "application/json"), (String = "text/event-stream"))),
        (status = 204, description = "The stream has nothing more to send"),
    )
)]
pub(super) async fn list_events(
    State(api): State<Shared>,
    Caller(by): Caller,
    Path(id): Path<TaskId>,
    Query(page): Query<PageQuery>,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> Answer<Response> {
    let task = api.store.task_head(&by.principal, id).await??;
    let paging = page.paging(|seq| seq.parse().ok())?;
    if !header(&headers, "accept").is_some_and(|accept| accept.contains("text/event-stream")) {
        return Ok(
            Json(page.page_of(api.store.events(&task, paging).await?, |event| event.seq.to_string())).into_response()
        );
    }
    let last_sent = last_event_id(&headers, "the `seq` of an event")?.or(paging.after).unwrap_or(0);
    // A browser reconnects after every end of a stream, until it gets something other than a 200.
    if task.pulse.status.is_final() && last_sent >= task.pulse.last_event {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let feed = TaskFeed::new(api, headers, id, last_sent);
    let feed = if wanted.deltas { feed.with_words(last_sent > 0).await? } else { feed };
    let items = stream::unfold(feed, async |mut feed| Some((stream::iter(feed.next().await?), feed))).flatten();
    Ok(respond(items.map(move |item| match item {
        Item::Event(event) => {
            sse::Event::default().id(event.seq.to_string()).event(&event.kind).data(json::encode(&event))
        }
        Item::Edit(edit) => frame_of(edit, id),
    })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct From {
    /// Whose thread it is. The caller's, unless stated.
    owner: Option<UserName>,
    /// Start after this event. At the thread's first turn, unless stated.
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
}

/// Follow the events and the words of a thread's turns
#[utoipa::path(get, path = "/v1/threads/{key}/events", tag = "threads",
    params(("key" = String, Path), From, ("Last-Event-ID" = Option<String>, Header, description = "Resumes after this event")),
    responses((status = 200, description = "The stream", content(("text/event-stream"))))
)]
pub(super) async fn follow_thread(
    State(api): State<Shared>,
    reader: Participant,
    Path(key): Path<Tag>,
    Query(from): Query<From>,
    headers: HeaderMap,
) -> Answer<Response> {
    let thread = reader.thread(&api, from.owner.as_ref(), &key).await?;
    let cursor = last_event_id(&headers, "the id of one of the thread's events")?.or(from.cursor).unwrap_or_default();
    let (feed, is_token) = (ThreadFeed::new(api, headers, thread, cursor), reader.is_token());
    let frames = stream::unfold(feed, move |mut feed| async move {
        let (turn, task_id, items) = feed.next().await?;
        let frame = move |item| match item {
            Item::Edit(edit) => Some(frame_of(edit, task_id)),
            Item::Event(event) => {
                let Event { seq, kind, at, data } = if is_token { event.for_a_chat_page()? } else { event };
                let whole = json!({"seq": seq, "type": kind, "at": at, "task_id": task_id, "data": data});
                Some(sse::Event::default().id(Cursor { turn, seq }.to_string()).event(kind).data(whole.to_string()))
            }
        };
        Some((stream::iter(items.into_iter().filter_map(frame)), feed))
    });
    Ok(respond(frames.flatten()))
}

fn last_event_id<T: std::str::FromStr>(headers: &HeaderMap, what: &str) -> Answer<Option<T>> {
    let id = header(headers, "last-event-id").map(str::parse).transpose();
    id.map_err(|_| Problem::bad_request("invalid_header", format!("Last-Event-ID is {what}")))
}

fn frame_of(edit: Edit, task_id: TaskId) -> sse::Event {
    let (kind, data) = match edit {
        Edit::Delta(text) => ("text.delta", json!({"type": "text.delta", "task_id": task_id, "text": text})),
        Edit::Reset => ("text.reset", json!({"type": "text.reset", "task_id": task_id})),
    };
    sse::Event::default().event(kind).data(data.to_string())
}

/// nginx holds a reply back until it has a buffer full, unless it is told not to.
pub(super) fn respond(frames: impl Stream<Item = sse::Event> + Send + 'static) -> Response {
    let stream = Sse::new(frames.map(Ok::<_, Infallible>)).keep_alive(sse::KeepAlive::default());
    ([("x-accel-buffering", "no")], stream).into_response()
}
