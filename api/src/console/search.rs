//! The search box: a task's short or full id, a review's id, a label, or a thread's key.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::{id::Tag, text::number};
use leasehold_store::Found;
use maud::html;
use serde::Deserialize;

use super::{
    error_page::Shown,
    extract::Query,
    frame::{self, Section},
    parts::{self, text},
    task_list, thread,
    visitor::Visitor,
};
use crate::state::Shared;

#[derive(Deserialize)]
pub(super) struct Wanted {
    #[serde(default)]
    q: String,
}

fn tasks_with(label: &str) -> String {
    parts::link("/console/tasks", &[("label", Some(label))])
}

/// It goes straight to the one thing that matches.
pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(Wanted { q }): Query<Wanted>,
) -> Shown<Response> {
    let by = &visitor.by.principal;
    by.listing(None)?;
    if let Ok(id) = q.parse()
        && api.store.review(by, id).await?.is_ok()
    {
        return Ok(Redirect::to(&format!("/console/reviews/{id}")).into_response());
    }
    let Found { tasks, threads, labels } = match q.parse::<Tag>() {
        Ok(wanted) => api.store.search(by, &wanted).await??,
        Err(_) => Found::default(),
    };
    let only = match (&tasks[..], &threads[..], &labels[..]) {
        ([id], [], []) => Some(format!("/console/tasks/{id}")),
        ([], [(key, owner)], []) => Some(thread::link(key, owner)),
        ([], [], [label, others @ ..]) if others.is_empty() || *label == q => Some(tasks_with(label)),
        _ => None,
    };
    if let Some(to) = only {
        return Ok(Redirect::to(&to).into_response());
    }
    let mut views = Vec::new();
    for id in &tasks {
        views.extend(api.store.task_view(by, *id).await?.ok());
    }
    let more = |count: usize| html! { @if count == Found::MAX { p.hint { "There may be more. Type more of it to narrow them down." } } };
    let content = html! {
        header.title { h1 { "Search for " (text(&leasehold_base::json::cut(&q, 255))) } }
        @if tasks.len() + threads.len() + labels.len() == 0 {
            (parts::empty("Nothing matches", html! { "This takes a task’s id or its first or last eight characters, a review’s id, a label, or the start of a thread’s key." }))
        }
        @if !views.is_empty() { h2 { "Tasks" } ul.rows.card { @for task in &views { li { (task_list::row(&visitor, task, &[])) } } } (more(tasks.len())) }
        @if !threads.is_empty() {
            h2 { "Threads" }
            ul.rows.card { @for (key, owner) in &threads { li { a.row href=(thread::link(key, owner)) { span.main { strong { (text(key)) } span.meta { "of " (owner) } } } } } }
            (more(threads.len()))
        }
        @if !labels.is_empty() { h2 { "Labels" } ul.rows.card { @for label in &labels { li { a.row href=(tasks_with(label)) { code { (text(label)) } } } } } (more(labels.len())) }
        @if by.own_listing().is_ok() { p.hint { "A label is found by the start of its name or its value. Any other part of one is looked for in the latest " (number(Found::RECENT_TASKS)) " tasks." } }
        @else { p.hint { "As an operator you search only by id, since labels and threads are payloads." } }
    };
    Ok(frame::page(&visitor, Section::Other, "Search", content).into_response())
}
