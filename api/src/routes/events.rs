//! A task's events, as a list or as a stream that can be resumed.

use std::{convert::Infallible, time::Duration};

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response, Sse, sse},
};
use futures::{StreamExt, stream};
use leasehold_base::{id::TaskId, json};
use leasehold_store::Paging;
use leasehold_wire::{page::Page, timeline::Event};

use crate::{
    extract::{Caller, Path, Query, authenticate, header},
    paging::{MAX_LIMIT, PageQuery},
    problem::{Answer, Problem},
    state::Shared,
    watchers::News,
};

/// A stream with nothing to say checks its reader's rights this often.
const RECHECK: Duration = Duration::from_secs(5);

/// List a task's events, or follow them
///
/// With `Accept: text/event-stream` they come live, with `seq` as the id, until the task ends.
#[utoipa::path(get, path = "/v1/tasks/{id}/events", tag = "tasks",
    params(("id" = TaskId, Path), PageQuery, ("Last-Event-ID" = Option<i64>, Header, description = "Resumes a stream after this `seq`")),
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
    headers: HeaderMap,
) -> Answer<Response> {
    let task = api.store.task_head(&by.principal, id).await??;
    let paging = page.paging(|seq| seq.parse().ok())?;
    if !header(&headers, "accept").is_some_and(|accept| accept.contains("text/event-stream")) {
        return Ok(
            Json(page.page_of(api.store.events(&task, paging).await?, |event| event.seq.to_string())).into_response()
        );
    }
    let resumed = header(&headers, "last-event-id").map(str::parse).transpose();
    let resumed =
        resumed.map_err(|_| Problem::bad_request("invalid_header", "Last-Event-ID is the `seq` of an event"))?;
    let last_sent = resumed.or(paging.after).unwrap_or(0);
    // A browser reconnects after every end of a stream, until it gets something other than a 200.
    if task.pulse.status.is_final() && last_sent >= task.pulse.last_event {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let follower = Follower { news: api.watchers.watch(id), api, headers, id, last_sent };
    let batches = stream::unfold(follower, async |mut follower| Some((stream::iter(follower.next().await?), follower)));
    let frames = batches.flatten().map(|event| {
        Ok::<_, Infallible>(
            sse::Event::default().id(event.seq.to_string()).event(&event.kind).data(json::encode(&event)),
        )
    });
    Ok(Sse::new(frames).keep_alive(sse::KeepAlive::default()).into_response())
}

struct Follower {
    api: Shared,
    headers: HeaderMap,
    id: TaskId,
    last_sent: i64,
    news: News,
}

impl Follower {
    /// Nothing once the task has ended, the reader may no longer see it, or the process is stopping.
    async fn next(&mut self) -> Option<Vec<Event>> {
        loop {
            match self.read().await {
                Ok(Some(events)) if events.is_empty() => {}
                Ok(events) => return events,
                Err(problem) if problem.status == StatusCode::SERVICE_UNAVAILABLE => {}
                Err(_) => return None,
            }
            let _ = self.api.stopping.run_until_cancelled(tokio::time::timeout(RECHECK, self.news.changed())).await?;
        }
    }

    async fn read(&mut self) -> Answer<Option<Vec<Event>>> {
        let store = &self.api.store;
        let by = authenticate(&self.api, &self.headers, &Default::default()).await?;
        let task = store.task_head(&by.principal, self.id).await??;
        if self.last_sent >= task.pulse.last_event {
            return Ok((!task.pulse.status.is_final()).then(Vec::new));
        }
        let events = store.events(&task, Paging { limit: MAX_LIMIT, after: Some(self.last_sent) }).await?.items;
        self.last_sent = events.last().map_or(task.pulse.last_event, |event| event.seq);
        Ok(Some(events))
    }
}
