//! One task: what it has done so far, and what can be done to it.

use axum::{extract::State, response::Redirect};
use leasehold_base::{
    id::TaskId,
    refusal::Refusal,
    text::counted,
    time::{Span, Time},
};
use leasehold_engine::{
    access::Role,
    commands::ForkRequest,
    model::{reason::ReasonCode, review::ReviewStatus, spec::Origin, status::Status},
};
use leasehold_store::{Listed, Paging, Payloads, VisibleTask};
use leasehold_wire::{
    bulk::ReviewFilter,
    feedback::{Feedback, NewFeedback},
    task::TaskView,
    task_filter::TaskFilter,
};
use maud::{Markup, html};

use super::{
    error_page::Shown,
    extract::{Path, Posted},
    frame::{self, Section},
    inbox, parts, task_list, timeline,
    visitor::Visitor,
};
use crate::state::{Api, Shared};

/// The page is fetched again every few seconds, so it shows only the recent part of a long task.
const RECENT_EVENTS: i64 = 200;
const RECENT_STEPS: u32 = 50;
const CHILDREN: usize = 20;

pub(super) async fn page(State(api): State<Shared>, visitor: Visitor, Path(id): Path<TaskId>) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let task = api.store.task_view(by, id).await??;
    let open = ReviewFilter { task_id: Some(id), status: Some(ReviewStatus::Open), ..ReviewFilter::default() };
    let reviews = api.store.reviews(by, &open, Paging { limit: 50, after: None }).await??.items;
    let its_own = TaskFilter { parent_id: Some(id), ..TaskFilter::default() };
    let Listed { items: children, is_cut } =
        api.store.tasks(by, &its_own, Paging { limit: CHILDREN, after: None }, Payloads::NotNeeded).await??;
    let mut given = None;
    let record = match api.store.task(by, id).await? {
        Ok(whole) => {
            given = Some(api.store.feedback(&whole.head()).await?).filter(|_| task.status.is_final());
            record(&api, &whole).await?
        }
        Err(_) => html! { p.notice { "As an operator you see how this task stands, but not what it is about." } },
    };
    let content = html! {
        p.crumbs { a href="/console/tasks" { "Tasks" } " / " code { (task.id) } }
        header.title { h1 #heading data-live { (task.agent) " " (parts::status(task.status)) @if task.shadow { " " (parts::badge("plain", "shadow")) } } div #actions data-live { (actions(&visitor, &task)) } }
        div.columns {
            div #record data-live {
                @if !reviews.is_empty() {
                    section.card { h2 { "Waiting for a person" } ul.rows { @for review in &reviews { li { (inbox::row(review, now, false)) } } } }
                } @else if let Some(reason) = &task.reason {
                    p.notice.bad[task.status == Status::Failed] {
                        (parts::sentence(&reason.message))
                        @if let Some(until) = reason.until {
                            @if reason.code == ReasonCode::Unavailable { " (a person is asked " (parts::from_now(until, now)) " if it is still away)" }
                            @else { " (ends " (parts::from_now(until, now)) " at the latest)" }
                        }
                    }
                }
                @if task.unconfirmed_writes > 0 { p.notice.warn { (counted(task.unconfirmed_writes, "write")) " failed, but may have happened all the same." } }
                (record)
            }
            aside #summary data-live {
                section.card { (facts(&task, now)) }
                section.card { h2 { "Budget used" } (timeline::budget(&task.usage, &task.budget)) }
                @if let Some(given) = &given { (feedback(&visitor, &task, given)) }
                @if !children.is_empty() {
                    section.card {
                        h2 { "Children" }
                        ul.rows { @for child in &children { li { (task_list::row(child, now, false)) } } }
                        @if is_cut || children.len() == CHILDREN { p.more { a href={ "/console/tasks?parent_id=" (id) } { "All children" } } }
                    }
                }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Tasks, &task.agent, content))
}

async fn record(api: &Api, task: &VisibleTask) -> Shown {
    let (head, last_events) = (task.head(), Some(task.last_event - RECENT_EVENTS));
    let events = api.store.events(&head, Paging { limit: RECENT_EVENTS as usize, after: last_events }).await?;
    let last_steps = Some((task.step.saturating_sub(RECENT_STEPS) as i32, -1));
    let calls = api.store.calls(&head, Paging { limit: 200, after: last_steps }).await?;
    let (is_cut, events, calls) = (events.is_cut || calls.is_cut, events.items, calls.items);
    Ok(html! {
        @if is_cut { p.notice { "This task’s record is too large for one page, so its latest part is left out. The API has all of it." } }
        section.card {
            @if task.progress.outcome.erased { p.hint { "This task’s payloads have been erased." } } @else { h2 { "Input" } (parts::excerpt(&task.spec.shown_input().parse())) }
            @if !task.progress.output.is_null() { h2 { "Output" } (parts::value(&task.progress.output.parse())) }
        }
        @if !calls.is_empty() { section.card { h2 { "Calls" } @for call in &calls { (timeline::call(call, false)) } } }
        section.card {
            h2 { "Timeline " span.meta { "in UTC" } }
            @if task.last_event > RECENT_EVENTS { p.hint { "The last " (RECENT_EVENTS) " of " (counted(task.last_event, "event")) "." } }
            (timeline::events(task.id, &events))
        }
    })
}

fn feedback(visitor: &Visitor, task: &TaskView, given: &[Feedback]) -> Markup {
    let by = &visitor.by.principal;
    let may_give =
        !task.erased && by.grants.has_role(if task.owner == by.user { Role::Member } else { Role::Reviewer });
    html! {
        @if may_give || !given.is_empty() {
            section.card {
                h2 { "Feedback" }
                @for it in given { p { strong { (it.user) } " gave " (it.score) "." @if let Some(note) = &it.note { " " (parts::text(note)) } } }
                @if may_give {
                    (parts::action(visitor, "feedback", html! {
                        label { "Note" textarea name="note" rows="2" {} }
                        div.buttons { button name="score" value="1" { "Good" } button name="score" value="0" { "Bad" } }
                    }))
                }
            }
        }
    }
}

fn facts(task: &TaskView, now: Time) -> Markup {
    let link = |id: TaskId| html! { a href={ "/console/tasks/" (id) } { code { (parts::short(id)) } } };
    html! {
        dl.facts {
            dt { "Owner" } dd { (task.owner) " of " (task.tenant) }
            dt { "Agent" } dd { @if task.gateway.is_some() { (task.agent) } @else { a href={ "/console/agents/" (task.agent) } { (task.agent) } } ", version " (task.agent_version) }
            @if let Some(live) = task.shadow_of { dt { "Shadow of" } dd { (link(live)) } }
            @if let Some(key) = &task.thread { dt { "Thread" } dd { a href=(super::thread::link(key, &task.owner)) { (parts::text(key)) } } }
            @if let Some(build) = &task.build { dt { "Build" } dd { (parts::text(build)) } }
            dt { "Queue" } dd { (task.queue.for_wake_ups()) @if task.priority != 0 && !task.shadow { ", priority " (task.priority) } }
            dt { "Created" } dd { (parts::ago(task.created_at, now)) }
            @if let Some(at) = task.finished_at { dt { "Took" } dd { (Span::between(task.created_at, at).rough()) } }
            @if let Some(parent) = task.parent_id { dt { "Parent" } dd { (link(parent)) } }
            @if let Some(gateway) = &task.gateway { dt { "Gateway" } dd { (gateway) } }
            @match &task.origin {
                Some(Origin::Fork { task_id, step }) => { dt { "Fork of" } dd { (link(*task_id)) ", from step " (step) } }
                Some(Origin::Compensation { task_id }) => { dt { "Undoes" } dd { (link(*task_id)) } }
                Some(Origin::Schedule { name, .. }) => { dt { "Schedule" } dd { (name) } }
                None => {}
            }
            @if let Some(undo) = task.compensation_id { dt { "Undone by" } dd { (link(undo)) } }
            @if !task.pending_signals.is_empty() { dt { "Pending signals" } dd { (task.signals_in_words()) } }
            @for (name, value) in &task.labels { dt { (parts::text(name)) } dd { (parts::text(value)) } }
        }
    }
}

fn actions(visitor: &Visitor, task: &TaskView) -> Markup {
    let by = &visitor.by.principal;
    let (may_steer, may_pause) =
        (by.may_steer(&task.tenant, &task.owner).is_ok(), by.may_pause(&task.tenant, &task.owner).is_ok());
    let form = |action: &str, fields: Markup| parts::action(visitor, action, fields);
    let asking = |action: &str, label: &str, fields: Markup| parts::asking(visitor, action, label, fields);
    html! {
        div.buttons {
            @if !task.status.is_final() {
                @if may_pause && task.reason.as_ref().is_some_and(|reason| reason.code == ReasonCode::Paused) { (form("resume", html! { button.primary { "Resume" } })) }
                @else if may_pause { (form("pause", html! { button { "Pause" } })) }
                @if may_steer { (asking("cancel", "Cancel", html! { p { "It stops, with its children. What it has written stays." } button.danger { "Cancel the task" } })) }
            } @else if may_steer && !task.erased {
                (asking("fork", "Fork", html! {
                    p { "A new task decides again from a step. Writes that were made are not repeated." }
                    label { "From step" input type="number" name="step" min="1" max=(task.step + 1) value=(task.step.max(1)); }
                    label { "Version" input type="number" name="version" min="1" value=(task.agent_version); }
                    label.check { input type="checkbox" name="shadow" value="true" checked[task.shadow]; " As a shadow, which sends no write" }
                    button.primary { "Fork the task" }
                }))
                @if task.compensation_id.is_none() && !task.shadow {
                    (asking("compensate", "Compensate", html! { p { "A new task undoes this one’s writes, last first, each with its own approval." } button.danger { "Undo its writes" } }))
                }
            }
        }
    }
}

pub(super) async fn steer(
    State(api): State<Shared>,
    Path(id): Path<TaskId>,
    Posted(visitor, form): Posted,
) -> Shown<Redirect> {
    let (store, by) = (&api.store, &visitor.by.principal);
    let task = match form.get("action") {
        Some("cancel") => store.cancel(by, id).await?,
        Some("pause") => store.set_paused(by, id, true).await?,
        Some("resume") => store.set_paused(by, id, false).await?,
        Some("fork") => {
            let request = ForkRequest {
                step: form.parsed("step")?,
                version: form.parsed("version")?,
                shadow: form.get("shadow").is_some(),
            };
            store.fork(&visitor.by, id, request).await?
        }
        Some("feedback") => {
            let (score, note) = (form.parsed("score")?.unwrap_or(f64::NAN), form.get("note").map(Into::into));
            store.give_feedback(by, id, NewFeedback { score, note }).await??;
            return Ok(Redirect::to(&format!("/console/tasks/{id}")));
        }
        Some("compensate") => store.compensate(by, id).await?,
        _ => Err(Refusal::invalid("invalid_body", "there is no such action")),
    };
    Ok(Redirect::to(&format!("/console/tasks/{}", task?.id)))
}
