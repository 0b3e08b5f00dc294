//! Tells an MCP client's model what became of its call, in words that it cannot take for something else.

use leasehold_base::{id::TaskId, json, payload::Payload};
use leasehold_definitions::gateway::RESULT_TOOL;
use leasehold_engine::{
    model::{
        protocol::{CallObservation, CallStatus},
        status::Status,
    },
    planners::single_call::shortfall,
};
use leasehold_store::{Paging, VisibleTask};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::caller::GatewayCaller;
use crate::{problem::Answer, state::Api, waiting};

const REPEAT: &str = "This answer is that of an identical call that you made a short while ago. It was not made again.";

/// Waits for as long as the gateway says.
pub(super) async fn of(api: &Api, caller: &GatewayCaller, id: TaskId, is_repeat: bool) -> Answer<CallToolResult> {
    let read = || async { caller.task(api, id).await.map(|task| (task.status, task)) };
    let task = waiting::until(api, (id, caller.gateway().definition.wait), Status::is_final, read).await?;
    let mut answer = match task.status {
        status if !status.is_final() => pending(api, &task).await?,
        // A task that was cancelled may have made its write all the same, so it is the call that counts.
        _ => match single_call(api, caller, &task).await? {
            Some(call) if call.status == CallStatus::Succeeded => success(&call),
            Some(call) => {
                let CallObservation { status, error, note, unconfirmed, result, .. } = &call;
                let facts = json!({"status": status, "error": error, "note": note, "unconfirmed": unconfirmed, "result": result});
                failure(api, &task, shortfall(&call), facts).await?
            }
            None if task.status == Status::Succeeded => result(&task.progress.output, None),
            None => {
                let (status, reason) = (task.status, task.progress.outcome.reason.as_ref());
                let why = format!("The task ended as {status}: {}", reason.map_or("", |reason| &reason.message));
                failure(api, &task, why, json!({"status": status, "error": reason})).await?
            }
        },
    };
    if let Some(result) = answer
        .structured_content
        .as_ref()
        .map(Value::to_string)
        .or_else(|| Some(answer.content.first()?.as_text()?.text.clone()))
    {
        answer.content.extend(super::media::blocks(api, id, &result).await?);
    }
    answer.content.extend(is_repeat.then(|| ContentBlock::text(REPEAT)));
    answer.meta = serde_json::from_value(json!({"leasehold/task_id": id})).ok();
    Ok(answer)
}

async fn single_call(api: &Api, caller: &GatewayCaller, task: &VisibleTask) -> Answer<Option<CallObservation>> {
    let agent = caller.by.catalog.agent_at(&task.agent, task.agent_version);
    if !agent.is_some_and(|agent| agent.planner.is_single_call) {
        return Ok(None);
    }
    Ok(api
        .store
        .calls(&task.head(), Paging::ALL)
        .await?
        .items
        .last()
        .and_then(|call| Some(CallObservation { arguments: call.shown_arguments(), ..call.observation()? })))
}

/// `text` is what an MCP server said beside it.
fn result(result: &Payload, text: Option<&str>) -> CallToolResult {
    let value = result.parse();
    let words = text.map(Into::into).into_iter().chain([json::text(&value)]);
    let mut answer = CallToolResult::success(words.map(ContentBlock::text).collect());
    answer.structured_content = Some(value).filter(Value::is_object);
    answer
}

fn success(call: &CallObservation) -> CallToolResult {
    let revised =
        || format!("A reviewer changed the call. It was made with these arguments: {}", call.arguments.text());
    let notes = (call.revised.then(revised).into_iter())
        .chain(call.deduplicated.then(|| "This write had been made before, and was not made again.".into()))
        .chain(call.note.iter().map(|note| format!("The reviewer's note: {note}")))
        .chain((!call.headers.is_empty()).then(|| format!("Headers: {}", json::encode(&call.headers))));
    let mut answer = result(&call.result, call.text.as_deref());
    answer.content.extend(notes.map(ContentBlock::text));
    answer
}

fn sent_in_words(has_sent: bool) -> &'static str {
    if has_sent { "A write has been sent." } else { "No write has been sent." }
}

fn with_facts(mut answer: CallToolResult, facts: Value) -> CallToolResult {
    answer.content.push(ContentBlock::text(facts.to_string()));
    answer.structured_content = Some(facts);
    answer
}

async fn failure(api: &Api, task: &VisibleTask, why: String, mut facts: Value) -> Answer<CallToolResult> {
    let has_sent = api.store.tree_progress(&task.head()).await?.has_sent;
    (facts["sent"], facts["task_id"]) = (has_sent.into(), json!(task.id));
    let words = format!("{}. {}", why.trim_end_matches('.'), sent_in_words(has_sent));
    Ok(with_facts(CallToolResult::error(vec![ContentBlock::text(words)]), facts))
}

async fn pending(api: &Api, task: &VisibleTask) -> Answer<CallToolResult> {
    let (id, tree_progress) = (task.id, api.store.tree_progress(&task.head()).await?);
    let review_url = tree_progress.review.map(|review| api.url_of(&format!("/console/reviews/{review}")));
    let waits_for = match (&review_url, &task.progress.outcome.reason) {
        (Some(url), _) => format!("It waits for a person, who can decide at {url} ."),
        // Its message may quote the tool, whose words are not yet counted as read.
        (None, Some(reason)) => format!("It is {} ({}).", task.status, reason.code),
        (None, None) => "It is under way.".into(),
    };
    let sent = match tree_progress.has_sent {
        true => "A write has been sent, and may already have taken effect.",
        false => "No write has been sent so far.",
    };
    let words = format!(
        "The call has not ended, and goes on by itself. {sent} {waits_for} Do not report it as done, and do not try \
         another way. To get the result, call `{RESULT_TOOL}` with the task_id {id}."
    );
    let facts = json!({"status": "pending", "sent": tree_progress.has_sent, "task_id": id, "review_url": review_url});
    Ok(with_facts(CallToolResult::success(vec![ContentBlock::text(words)]), facts))
}
