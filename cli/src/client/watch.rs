//! Follows a task's events, through any outage of the API, and puts them into words.

use std::{io::IsTerminal, time::Duration};

use anyhow::Result;
use futures::StreamExt;
use leasehold_base::id::TaskId;
use leasehold_wire::{task::TaskView, timeline::Event};
use reqwest::{Method, StatusCode};

use super::{Client, Unavailable};
use crate::output;

/// Gives the task once it has ended.
pub async fn follow(
    client: &Client,
    id: TaskId,
    mut on_event: impl AsyncFnMut(&Event) -> Result<()>,
) -> Result<TaskView> {
    let (mut last_seq, mut is_cut_off) = (0, false);
    loop {
        let request = client.request(Method::GET, &format!("/v1/tasks/{id}/events"));
        match client.respond(request.header("accept", "text/event-stream").header("last-event-id", last_seq)).await {
            Ok(response) if response.status() == StatusCode::NO_CONTENT => {
                return client.get(&format!("/v1/tasks/{id}")).await;
            }
            Ok(response) => {
                let mut frames = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(response.bytes_stream()));
                while let Some(Ok(frame)) = frames.next().await {
                    let Some(event) = frame.data.as_deref().map(serde_json::from_str::<Event>).transpose()? else {
                        continue;
                    };
                    (last_seq, is_cut_off) = (event.seq, false);
                    on_event(&event).await?;
                }
            }
            Err(error) if error.is::<Unavailable>() && last_seq > 0 => {
                if !std::mem::replace(&mut is_cut_off, true) {
                    eprintln!("{error}; trying again");
                }
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
            Err(error) => return Err(error),
        }
    }
}

/// One line: the time, the type, and the facts that matter to someone watching.
pub fn describe(event: &Event) -> String {
    let hint = event.data["review_id"]
        .as_str()
        .filter(|_| event.kind == "review.opened")
        .map(|id| format!(", see: leasehold review show {id}"));
    let facts = output::safe(&(event.facts() + &hint.unwrap_or_default()));
    let colour = match event.kind.as_str() {
        "task.succeeded" | "call.approved" => 32,
        "review.opened" | "task.parked" | "call.uncertain" => 33,
        "task.failed" | "lease.lost" | "planner.failed" | "call.attempt_failed" => 31,
        _ => 39,
    };
    let kind = format!("{:<20}", output::safe(&event.kind));
    let is_coloured = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let kind = if is_coloured { format!("\x1b[{colour}m{kind}\x1b[0m") } else { kind };
    format!("{}  {kind}  {facts}", event.at.format("%H:%M:%S%.3f")).trim_end().into()
}
