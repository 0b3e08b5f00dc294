//! What a model was given at one step, and what it said.

use axum::extract::State;
use leasehold_base::{id::TaskId, json, text::counted};
use leasehold_models::transcript::Transcript;
use maud::{Markup, html};
use serde_json::Value;

use super::{
    error_page::Shown,
    extract::{Path, Query},
    frame::{self, Section},
    parts::{self, text},
    visitor::Visitor,
};
use crate::{
    routes::transcript::{Which, rebuild},
    state::Shared,
};

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<TaskId>,
    Query(which): Query<Which>,
) -> Shown {
    let task = api.store.task_view(&visitor.by.principal, id).await??;
    let asked_for = which.step.unwrap_or(task.step);
    let transcript = rebuild(&api, &visitor.by, id, which).await?;
    let Transcript { step, agent_version, model, exact, messages, tools, reply, .. } = &transcript;
    let content = html! {
        p.crumbs { a href="/console/tasks" data-back { "Tasks" } " / " a href={ "/console/tasks/" (id) } { code { (parts::short(id)) } } " / Transcript" }
        header.title {
            h1 { "Step " (asked_for) " of " (task.step) }
            div.buttons {
                @if *step > 1 { a.button href={ "?step=" (step - 1) } { "Earlier" } }
                @if asked_for < task.step { a.button href={ "?step=" (asked_for + 1) } { "Later" } }
            }
        }
        p.hint { "The model " code { (model) } " was given this by version " (agent_version) " of " (task.agent) ". Its private reasoning is left out." }
        @if *step != asked_for { p.notice { "This step asked no model. It carried out part of the reply at step " (step) ", which is shown here." } }
        @if !exact { p.notice.warn { "This may differ from what was sent, since some of that is no longer stored." } }
        section.card {
            h2 { "Request" }
            ol.transcript { @for item in messages { (message(item, &transcript)) } }
            @if !tools.is_empty() { (parts::schema(&counted(tools.len(), "tool"), &tools[..].into(), false)) }
        }
        section.card { h2 { "Reply" } ol.transcript { (message(reply, &transcript)) } }
    };
    Ok(frame::page(&visitor, Section::Tasks, "Transcript", content))
}

fn message(message: &Value, transcript: &Transcript) -> Markup {
    let role = message["role"].as_str().unwrap_or_default();
    let at = message["tool_call_id"].as_str().and_then(|id| transcript.observed_at.get(id));
    html! {
        li {
            h3 { (parts::capitalized(if role == "tool" { "result" } else { role })) @if let Some(at) = at { " " span.meta { (parts::clock(*at)) } } }
            @if let Some(content) = message["content"].as_str() { pre { (text(content)) } }
            @for call in message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]) {
                pre { "Calls " strong { (text(&json::text(&call["name"]))) } " " (text(&json::text(&call["arguments"]))) }
            }
        }
    }
}
