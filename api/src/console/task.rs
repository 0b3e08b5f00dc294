//! One task: what it has done so far, and what can be done to it.

use axum::{extract::State, response::Response};
use leasehold_base::{
    id::TaskId,
    text::{counted, number},
    time::{Span, Time},
};
use leasehold_engine::{
    access::Role,
    commands::offers::Control,
    model::{spec::Origin, status::Status},
};
use leasehold_store::{Calls, Child, Paging, VisibleTask};
use leasehold_wire::{feedback::Feedback, task::TaskView};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    calls,
    error_page::{Shown, redirect_or},
    extract::{Path, Posted, Query},
    files,
    frame::{self, Section},
    parts, steps, task_cause, task_controls, timeline,
    visitor::Visitor,
};
use crate::state::{Api, Shared};

/// The page is fetched again every few seconds, so it shows a long task a part at a time.
const EVENTS: i64 = 200;
const CALLS: usize = 200;
const FILES: usize = 20;

#[derive(Default, Deserialize)]
pub(super) struct Part {
    /// The last event to show. The task's latest, unless stated.
    until: Option<u32>,
}

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<TaskId>,
    Query(part): Query<Part>,
) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let (task, whole) = (api.store.task_view(by, id).await??, api.store.task(by, id).await?.ok());
    let (offers, children) = (api.store.offers(by, id).await??, api.store.children(by, id).await?);
    let cause = task_cause::cause(&api, &visitor, &task, whole.as_ref(), &children).await?;
    let (leaves_writes, undoing) = task_cause::undoing(&api, &visitor, &task, &offers).await?;
    let (record, given, files) = match &whole {
        Some(whole) => (
            record(&api, whole, part, now).await?,
            api.store.feedback(&whole.head()).await?,
            api.store.files_of(&whole.head(), Paging { limit: FILES + 1, after: None }).await?,
        ),
        None => (
            html! { p.notice { "As an operator you see how this task stands, but not what it is about." } },
            Vec::new(),
            Vec::new(),
        ),
    };
    let status = match whole.as_ref().and_then(task_cause::under_way) {
        Some((word, _)) => parts::badge("warn", word),
        None if leaves_writes && task.status == Status::Succeeded => {
            parts::badge("warn", "ended, with writes not undone")
        }
        None => parts::status(task.status),
    };
    // An ended task costs its whole history to read, and seldom changes.
    let pace = (task.status.is_final() && task.compensation_id.is_none()).then_some("20");
    let no_fork = offers.refused.get(&Control::Fork).filter(|_| offers.actions.contains(&Control::Erase));
    let content = html! {
        p.crumbs { a href="/console/tasks" data-back { "Tasks" } " / " code { (task.id) } }
        header.title {
            h1 #heading data-live=(pace.unwrap_or_default()) { (task.agent) " " (status) @if task.shadow { " " (parts::badge("plain", "shadow")) } }
            div #actions data-live { (task_controls::buttons(&visitor, &task, &offers)) }
        }
        div.columns {
            div #record data-live {
                div { (cause) (undoing) }
                div { @if !children.is_empty() { section.card { h2 { "Children" } (tree(id, &children)) } } }
                (record)
            }
            aside #summary data-live {
                section.card { (facts(&task, now)) @if let Some(why) = no_fork { p.hint { "It cannot be forked: " (parts::phrase(why)) "." } } }
                section.card { h2 { "Budget used" } (timeline::budget(&task.usage, &task.budget)) }
                div {
                    (files::card("Files", &files[..files.len().min(FILES)]))
                    @if files.len() > FILES { p.hint { "These are its first " (FILES) " files. Its calls lead to the others." } }
                }
                @if task.status.is_final() && whole.is_some() { (feedback(&visitor, &task, &given)) }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Tasks, &task.agent, content))
}

async fn record(api: &Api, task: &VisibleTask, part: Part, now: Time) -> Shown {
    let (head, path) = (task.head(), format!("/console/tasks/{}", task.id));
    let until = part.until.map_or(task.last_event, i64::from).clamp(1, task.last_event);
    let after = (until - EVENTS).max(0);
    let events = api.store.events(&head, Paging { limit: (until - after) as usize, after: Some(after) }).await?.items;
    let (first, last) = events.first().zip(events.last()).map_or((0, 0), |(first, last)| (first.seq, last.seq));
    let first_step =
        events.iter().find_map(|event| event.data["step"].as_i64()).filter(|_| after > 0).map_or(0, |step| step - 1);
    let shown = api.store.calls(&head, Paging { limit: CALLS, after: Some((first_step as i32, -1)) }).await?.items;
    let call_count = api.store.latest_calls(&head, Calls::All, 1).await?.1;
    let whole = calls::whole_path(task.id, None);
    let paging = html! {
        @if first > 1 || last < task.last_event {
            p.notice {
                "The steps and the timeline show events " (number(first)) " to " (number(last)) " of " (number(task.last_event)) ". "
                @if first > 1 { a href={ (path) "?until=" (first - 1) } { "Earlier" } " " }
                @if last < task.last_event { a href={ (path) "?until=" (last + EVENTS) } { "Later" } }
            }
        }
    };
    Ok(html! {
        section.card {
            @if task.progress.outcome.erased { p.hint { "This task’s payloads have been erased." } } @else { h2 { "Input" } (parts::excerpt(&task.spec.shown_input().parse(), &whole)) }
            @if !task.progress.output.is_null() { h2 { "Output" } (parts::excerpt(&task.progress.output.parse(), &whole)) }
        }
        div {
            (paging)
            @if call_count > shown.len() as i64 || (call_count > 0 && last < task.last_event) {
                p.notice { "Not all of its " (counted(call_count, "call")) " are shown here. " a href={ (path) "/calls" } { "All calls" } }
            }
        }
        div { (steps::card(task.id, &events, &shown, Some(now).filter(|_| !task.status.is_final() && last == task.last_event))) }
        section.card { h2 { "Timeline" } (timeline::events(&events)) }
    })
}

fn tree(parent: TaskId, all: &[Child]) -> Markup {
    let children: Vec<_> = all.iter().filter(|child| child.parent == parent).collect();
    html! {
        @if let Some(Child { of, failed_siblings, .. }) = children.first() {
            ul.tree {
                @for child in &children { li { (parts::status(child.status)) " " (child.agent) " " (parts::task_link(child.id)) (tree(child.id, all)) } }
                @if *of > children.len() as i64 {
                    li.hint { "These are " (children.len()) " of " (number(of)) ", of which " (number(failed_siblings)) " did not end well. Those come first. " a href={ "/console/tasks?parent_id=" (parent) } { "All children" } }
                }
            }
        }
    }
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
                        label { "Note" textarea name="note" rows="2" { (parts::typed(visitor, "feedback", "note").unwrap_or_default()) } }
                        div.buttons { button name="score" value="1" { "Good" } button name="score" value="0" { "Bad" } }
                    }))
                }
            }
        }
    }
}

fn facts(task: &TaskView, now: Time) -> Markup {
    let link = parts::task_link;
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
            @if let Some(undo) = task.compensation_id { dt { "Compensation" } dd { (link(undo)) } }
            @if !task.pending_signals.is_empty() { dt { "Pending signals" } dd { (task.signals_in_words()) } }
            @for (name, value) in &task.labels { dt { (parts::text(name)) } dd { (parts::text(value)) } }
        }
    }
}

pub(super) async fn control(
    State(api): State<Shared>,
    Path(id): Path<TaskId>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let done = task_controls::act(&api, &visitor, id).await;
    redirect_or(done, visitor, |visitor| page(State(api), visitor, Path(id), Query(Part::default()))).await
}
