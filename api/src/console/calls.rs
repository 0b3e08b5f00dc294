//! A task's calls: one at a time on other pages, all of them on a page of their own, and any long value whole.

use axum::extract::State;
use leasehold_base::{
    id::{CallId, TaskId},
    refusal::Refusal,
    time::Span,
};
use leasehold_engine::model::call::Call;
use leasehold_store::Calls;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use super::{
    error_page::Shown,
    extract::{Path, Query},
    frame::{self, Section},
    parts::{self, text},
    visitor::Visitor,
};
use crate::{paging::PageQuery, routes::tasks, state::Shared};

/// A tone, and a word or two.
pub(super) fn standing(call: &Call) -> (&'static str, &'static str) {
    match &call.outcome {
        _ if call.observation().is_some_and(|it| it.is_shadowed()) => ("plain", "withheld, in a shadow"),
        Some(outcome) if outcome.unconfirmed => ("warn", "failed, unconfirmed"),
        Some(outcome) => (if outcome.status.happened() { "good" } else { "bad" }, outcome.status.as_str()),
        None => ("warn", call.state().as_str()),
    }
}

pub(super) fn whole_path(task: TaskId, call: Option<CallId>) -> String {
    parts::link(&format!("/console/tasks/{task}/whole"), &[("call", call.map(|id| id.to_string()).as_deref())])
}

/// `place` tells it from the same call elsewhere on the page.
pub(super) fn call(task: TaskId, call: &Call, place: &str, is_open: bool) -> Markup {
    let ((tone, state), whole) = (standing(call), whole_path(task, Some(call.id)));
    html! {
        details.call id={ (place) "-" (call.id) } open[is_open] {
            summary {
                code { (text(&call.tool)) } " " (parts::badge(tone, state))
                span.meta { "step " (call.step) @if let Some(at) = call.settled_at { " · " (Span::between(call.proposed_at, at).rough()) } }
            }
            (facts(call, &|value| parts::excerpt(value, &whole)))
        }
    }
}

fn facts(call: &Call, show: &dyn Fn(&Value) -> Markup) -> Markup {
    html! {
        dl.facts {
            dt { "Arguments" } dd { (show(&call.shown_arguments().parse())) }
            @if let Some(by) = &call.revised_by { dt { "Changed" } dd { "by " (by) } }
            @if let Some(approval) = &call.approval {
                dt { "Approved" }
                dd {
                    @if approval.by.is_some() { "by " (approval.voters().map(|it| &**it).collect::<Vec<_>>().join(" and ")) ", as " (text(&approval.right)) }
                    @else { "by the tool’s standing rule" }
                    @if let Some(note) = &approval.note { ". Note: " (text(note)) }
                }
            }
            @if let Some(key) = call.idempotency_key() { dt { "Key" } dd { code { (key) } } }
            @if let Some(reason) = call.waits_for() { dt { "Waiting" } dd { (parts::sentence(&reason.message)) } }
            @if let Some(outcome) = &call.outcome {
                @if let Some(error) = &outcome.error { dt { "Error" } dd { (text(&error.message)) } }
                @if outcome.error.is_none() || outcome.result.text().len() > 500 {
                    dt { (if call.is_write() && outcome.error.is_none() { "Receipt" } else { "Result" }) } dd { (show(&outcome.result.parse())) }
                }
                @if let Some(said) = outcome.text.as_deref().filter(|_| outcome.error.is_none()) { dt { "Text" } dd { (show(&said.into())) } }
                @for (name, value) in &outcome.headers { dt { (text(name)) } dd { (text(value)) } }
            }
        }
    }
}

fn frame(visitor: &Visitor, id: TaskId, title: &str, content: Markup) -> Markup {
    let content = html! {
        p.crumbs { a href="/console/tasks" data-back { "Tasks" } " / " (parts::task_link(id)) " / " (title) }
        header.title { h1 { (title) } }
        (content)
    };
    frame::page(visitor, Section::Tasks, title, content)
}

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<TaskId>,
    Query(page): Query<PageQuery>,
) -> Shown {
    let task = api.store.task_head(&visitor.by.principal, id).await??;
    let page = tasks::calls(&api, &task, &page).await?;
    let content = html! {
        section.card { @if page.items.is_empty() { p.hint { "It has made no call." } } @for it in &page.items { (call(id, it, "call", false)) } }
        (parts::next_page(&format!("/console/tasks/{id}/calls"), &[], page.next_cursor.as_deref()))
    };
    Ok(frame(&visitor, id, "Calls", content))
}

#[derive(Deserialize)]
pub(super) struct Which {
    call: Option<CallId>,
}

/// One call, or else the input and the output. Nothing here is cut.
pub(super) async fn whole(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<TaskId>,
    Query(which): Query<Which>,
) -> Shown {
    let task = api.store.task(&visitor.by.principal, id).await??;
    let Some(call) = which.call else {
        let (input, output) = (task.spec.shown_input().parse(), task.progress.output.parse());
        let content = html! { section.card { h2 { "Input" } (parts::value(&input)) @if !output.is_null() { h2 { "Output" } (parts::value(&output)) } } };
        return Ok(frame(&visitor, id, "Input and output", content));
    };
    let call = api
        .store
        .latest_calls(&task.head(), Calls::One(call), 1)
        .await?
        .0
        .pop()
        .ok_or_else(|| Refusal::not_found("call"))?;
    Ok(frame(
        &visitor,
        id,
        "Call",
        html! { section.card { h2 { code { (text(&call.tool)) } " at step " (call.step) } (facts(&call, &parts::value)) } },
    ))
}
