//! AG-UI. A waiting approval ends the run with an interrupt, and the next run's `resume` answers it.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{Response, sse},
};
use futures::{StreamExt, stream};
use leasehold_base::{id::Tag, json};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::reply::{self, Ask, HIDDEN_TOOL, Piece};
use crate::{
    extract::{Body, Path},
    participant::Participant,
    problem::Answer,
    routes::events::respond,
    state::Shared,
};

/// Only the last message is read. History comes from the thread.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunAgentInput {
    thread_id: Tag,
    run_id: String,
    #[serde(default)]
    messages: Vec<Value>,
    resume: Option<Vec<Value>>,
}

/// Run a turn for an AG-UI client
#[utoipa::path(post, path = "/v1/agents/{agent}/ag-ui", tag = "threads", params(("agent" = String, Path)), request_body = RunAgentInput,
    responses((status = 200, description = "AG-UI's events", content(("text/event-stream")))))]
pub(crate) async fn run_ag_ui(
    State(api): State<Shared>,
    reader: Participant,
    Path(agent): Path<String>,
    headers: HeaderMap,
    Body(input): Body<RunAgentInput>,
) -> Answer<Response> {
    let response = |entry: &Value| reply::Response {
        id: json::text(&entry["interruptId"]).into(),
        approved: if entry["status"] == "cancelled" { Some(false) } else { entry["payload"]["approved"].as_bool() },
        note: entry["payload"]["reason"].as_str().map(Into::into),
    };
    let ask = match (input.resume.as_deref(), input.messages.last()) {
        (Some(entries @ [_, ..]), _) => Ask::Decide(entries.iter().map(response).collect()),
        (_, Some(last)) if last["role"] == "user" => Ask::Say {
            id: last["id"].as_str().and_then(|id| id.parse().ok()),
            content: reply::content_of(&api, &reader, last).await?,
        },
        _ => Ask::Follow(None),
    };
    let pieces = reply::start(api, reader, headers, (agent, input.thread_id.clone()), ask).await?;
    let pieces = pieces.map_or_else(|| stream::iter([Piece::Done]).boxed(), |(_, pieces)| pieces.boxed());
    let started = json!({"type": "RUN_STARTED", "threadId": input.thread_id, "runId": input.run_id});
    let mut run = Run { input, open: None, interrupts: Vec::new() };
    let events = stream::iter([started]).chain(pieces.flat_map(move |piece| stream::iter(run.events_of(piece))));
    Ok(respond(events.map(|event| sse::Event::default().data(event.to_string()))))
}

struct Run {
    /// Its `messages` grow as the client's do, for a snapshot that takes text back.
    input: RunAgentInput,
    /// The id and the text of the message under way.
    open: Option<(Uuid, String)>,
    interrupts: Vec<Value>,
}

impl Run {
    fn events_of(&mut self, piece: Piece) -> Vec<Value> {
        let mut events = Vec::new();
        if let Some((id, text)) = self.open.take_if(|_| !matches!(piece, Piece::Text(_))) {
            events.push(json!({"type": "TEXT_MESSAGE_END", "messageId": id}));
            let is_kept = !matches!(piece, Piece::Reset);
            self.input.messages.extend(is_kept.then(|| json!({"id": id, "role": "assistant", "content": text})));
        }
        match piece {
            Piece::Text(delta) => {
                let (id, text) = self.open.get_or_insert_with(|| {
                    let id = Uuid::now_v7();
                    events.push(json!({"type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant"}));
                    (id, String::new())
                });
                text.push_str(&delta);
                events.push(json!({"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta}));
            }
            Piece::Message => {}
            Piece::Reset => events.push(json!({"type": "MESSAGES_SNAPSHOT", "messages": self.input.messages})),
            Piece::Approval(id, approval) => {
                let (call, tool) = (approval.call_id, approval.tool.as_deref().unwrap_or(HIDDEN_TOOL));
                let arguments = if approval.arguments.is_null() { "{}" } else { approval.arguments.text() };
                events.extend([
                    json!({"type": "TOOL_CALL_START", "toolCallId": call, "toolCallName": tool}),
                    json!({"type": "TOOL_CALL_ARGS", "toolCallId": call, "delta": arguments}),
                    json!({"type": "TOOL_CALL_END", "toolCallId": call}),
                ]);
                let function =
                    json!({"id": call, "type": "function", "function": {"name": tool, "arguments": arguments}});
                self.input.messages.push(json!({"id": call, "role": "assistant", "toolCalls": [function]}));
                self.interrupts.push(json!({
                    "id": id, "reason": "tool_call", "toolCallId": call,
                    "message": approval.impact.as_deref().unwrap_or("This needs a person's approval."),
                    "responseSchema": {"type": "object", "properties": {"approved": {"type": "boolean"}, "reason": {"type": "string"}}},
                    "metadata": {"reviewId": approval.review_id, "canDecide": approval.can_decide, "caution": approval.caution},
                }));
            }
            Piece::Outcome(call, status) => {
                let (id, content) = (Uuid::now_v7(), json!({"status": status}).to_string());
                self.interrupts.retain(|interrupt| interrupt["toolCallId"] != call.to_string());
                self.input.messages.push(json!({"id": id, "role": "tool", "toolCallId": call, "content": content}));
                events
                    .push(json!({"type": "TOOL_CALL_RESULT", "messageId": id, "toolCallId": call, "content": content}));
            }
            Piece::Done => {
                let outcome = match &self.interrupts[..] {
                    [] => json!({"type": "success"}),
                    interrupts => json!({"type": "interrupt", "interrupts": interrupts}),
                };
                let RunAgentInput { thread_id, run_id, .. } = &self.input;
                events
                    .push(json!({"type": "RUN_FINISHED", "threadId": thread_id, "runId": run_id, "outcome": outcome}));
            }
            Piece::Failed(message) => events.push(json!({"type": "RUN_ERROR", "message": message})),
        }
        events
    }
}
