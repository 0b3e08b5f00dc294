//! The stream of the AI SDK's `useChat`. A waiting approval is a tool part in the state `approval-requested`.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response, sse},
};
use futures::{Stream, StreamExt, stream};
use leasehold_base::{id::Tag, json, refusal::Refusal};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::reply::{self, Ask, HIDDEN_TOOL, Piece};
use crate::{
    extract::{Body, Path, header},
    participant::Participant,
    problem::Answer,
    routes::events::respond,
    state::Shared,
};

/// Only the last message is read. History comes from the thread.
#[derive(Deserialize, ToSchema)]
pub(crate) struct ChatRequest {
    /// The thread's key.
    id: Tag,
    #[serde(default)]
    messages: Vec<Value>,
    /// In place of `messages`.
    message: Option<Value>,
}

/// Run a turn for the AI SDK's `useChat`
#[utoipa::path(post, path = "/v1/agents/{agent}/ai-sdk", tag = "threads", params(("agent" = String, Path)), request_body = ChatRequest,
    responses((status = 200, description = "A UI message stream", content(("text/event-stream")))))]
pub(crate) async fn run_ai_sdk(
    State(api): State<Shared>,
    reader: Participant,
    Path(agent): Path<String>,
    headers: HeaderMap,
    Body(mut request): Body<ChatRequest>,
) -> Answer<Response> {
    let last = request.message.or(request.messages.pop()).unwrap_or_default();
    let responded = last["parts"].as_array().into_iter().flatten().filter(|part| part["state"] == "approval-responded");
    let response = |approval: &Value| reply::Response {
        id: json::text(&approval["id"]).into(),
        approved: approval["approved"].as_bool(),
        note: approval["reason"].as_str().map(Into::into),
    };
    let ask = match responded.map(|part| response(&part["approval"])).collect::<Vec<_>>() {
        _ if last["role"] == "user" => Ask::Say {
            id: last["id"].as_str().and_then(|id| id.parse().ok()),
            content: reply::content_of(&api, &reader, &last).await?,
        },
        responses if !responses.is_empty() => Ask::Decide(responses),
        _ => {
            return Err(Refusal::invalid(
                "invalid_body",
                "the last message is neither a user's nor answers an approval",
            )
            .into());
        }
    };
    Ok(respond_with(reply::start(api, reader, headers, (agent, request.id), ask).await?))
}

/// Follow the running turn again, for `useChat`'s `resumeStream`
#[utoipa::path(get, path = "/v1/agents/{agent}/ai-sdk/{key}/stream", tag = "threads", params(("agent" = String, Path), ("key" = String, Path),
        ("Last-Event-ID" = Option<String>, Header, description = "The id of an approval. The reply that showed it is sent, even if its turn has ended")),
    responses(
        (status = 200, description = "A UI message stream", content(("text/event-stream"))),
        (status = 204, description = "No turn is running"),
    ))]
pub(crate) async fn resume_ai_sdk(
    State(api): State<Shared>,
    reader: Participant,
    Path(place): Path<(String, Tag)>,
    headers: HeaderMap,
) -> Answer<Response> {
    let ask = Ask::Follow(header(&headers, "last-event-id").map(Into::into));
    match reply::start(api, reader, headers, place, ask).await {
        // A page that resumes as it loads asks before its first message.
        Err(problem) if problem.status == StatusCode::NOT_FOUND => Ok(StatusCode::NO_CONTENT.into_response()),
        pieces => Ok(respond_with(pieces?)),
    }
}

fn respond_with(reply: Option<(String, impl Stream<Item = Piece> + Send + 'static)>) -> Response {
    let Some((id, pieces)) = reply else { return StatusCode::NO_CONTENT.into_response() };
    let mut open = None;
    let chunks = stream::iter([json!({"type": "start", "messageId": id})])
        .chain(pieces.flat_map(move |piece| stream::iter(chunks_of(piece, &mut open))));
    let frames = chunks.map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
    ([("x-vercel-ai-ui-message-stream", "v1")], respond(frames.map(|data| sse::Event::default().data(data))))
        .into_response()
}

/// `open` is the id of the text under way. Each text is a step of its own, so that it can be taken back alone.
fn chunks_of(piece: Piece, open: &mut Option<Uuid>) -> Vec<Value> {
    let mut chunks = Vec::new();
    if let Some(id) = open.take_if(|_| !matches!(piece, Piece::Text(_))) {
        let last = if matches!(piece, Piece::Reset) { "reset-step" } else { "finish-step" };
        chunks.extend([json!({"type": "text-end", "id": id}), json!({"type": last})]);
    }
    match piece {
        Piece::Text(delta) => {
            let id = open.get_or_insert_with(|| {
                let id = Uuid::now_v7();
                chunks.extend([json!({"type": "start-step"}), json!({"type": "text-start", "id": id})]);
                id
            });
            chunks.push(json!({"type": "text-delta", "id": id, "delta": delta}));
        }
        Piece::Message | Piece::Reset => {}
        Piece::Approval(id, approval) => {
            let (call, tool) = (approval.call_id, approval.tool.as_deref().unwrap_or(HIDDEN_TOOL));
            let input = Some(approval.arguments.parse()).filter(Value::is_object).unwrap_or_else(json::empty_object);
            let about = json!({
                "reviewId": approval.review_id, "canDecide": approval.can_decide, "impact": approval.impact,
                "caution": approval.caution,
            });
            chunks.extend([
                json!({"type": "tool-input-available", "toolCallId": call, "toolName": tool, "input": input}),
                json!({"type": "tool-approval-request", "approvalId": id, "toolCallId": call, "approvalDescriptor": about}),
            ]);
        }
        Piece::Outcome(call, status) => chunks.push(match &*status {
            "succeeded" | "partial" => {
                json!({"type": "tool-output-available", "toolCallId": call, "output": {"status": status}})
            }
            "rejected" | "changes_requested" => json!({"type": "tool-output-denied", "toolCallId": call}),
            _ => json!({"type": "tool-output-error", "toolCallId": call, "errorText": status}),
        }),
        Piece::Done => chunks.push(json!({"type": "finish"})),
        Piece::Failed(message) => chunks.push(json!({"type": "error", "errorText": message})),
    }
    chunks
}
