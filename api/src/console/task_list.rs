//! Finding tasks.

use axum::extract::State;
use leasehold_base::{json, text::counted};
use leasehold_engine::{access::Role, model::status::Status};
use leasehold_store::Payloads;
use leasehold_wire::task::TaskView;
use maud::{Markup, html};

use super::{
    bulk_action,
    error_page::Shown,
    extract::{Filtered, Query},
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::{paging::PageQuery, routes::tasks, state::Shared};

/// How many of a task's labels its row shows.
const LABELS: usize = 3;

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Filtered(filter): Filtered,
    Query(paging): Query<PageQuery>,
) -> Shown {
    let by = &visitor.by;
    let page = tasks::page(&api, by, &filter, &paging, Payloads::NotNeeded).await?;
    let stated = bulk_action::stated(&filter);
    let narrowed: Vec<_> = stated.iter().map(|(name, value)| (*name, Some(&**value))).collect();
    let content = html! {
        header.title { h1 { "Tasks" } @if by.principal.grants.has_role(Role::Member) { a.button.primary href="/console/submit" { "New task" } } }
        form.filters data-remembered {
            @if by.principal.own_listing().is_ok() { label.grow { "Label" input name="label" value=[filter.label.first()] placeholder="Such as customer=42"; } }
            @for label in filter.label.iter().skip(1).map(Some).chain(filter.label.first().map(|_| None)) {
                label { "And the label" input name="label" value=[label]; }
            }
            (parts::select("Status", "status", Status::ALL.iter().map(|status| status.as_str()), filter.status.map(Status::as_str)))
            (parts::agents(&visitor, filter.agent.as_deref()))
            @if by.principal.is_operator() { label { "Tenant" input name="tenant" value=[filter.tenant.as_deref()] placeholder="All"; } }
            @for (name, value) in stated.iter().filter(|(name, _)| ["parent_id", "since", "before"].contains(name)) {
                label { (parts::capitalized(&name.replace('_', " "))) input name=(name) value=(value); }
            }
            button { "Filter" }
        }
        div #tasks data-live {
            @if !page.items.is_empty() {
                ul.rows.card aria-label="Tasks, newest first" { @for task in &page.items { li { (row(&visitor, task, &filter.label)) } } }
                (parts::next_page("/console/tasks", &narrowed, page.next_cursor.as_deref()))
                @if !narrowed.is_empty() { (bulk_action::offers(&visitor, &filter)) }
            } @else if !narrowed.is_empty() {
                (parts::empty("No task matches", html! {
                    @if let Some(label) = filter.label.first() { a href=(parts::link("/console/search", &[("q", Some(label))])) { "Search for labels like it" } " or " }
                    a href="/console/tasks" { "Show all tasks" }
                }))
            } @else {
                (parts::empty("No tasks yet", html! { "Start one here, or with " code { "leasehold task submit" } "." }))
            }
        }
    };
    Ok(frame::page(&visitor, Section::Tasks, "Tasks", content))
}

/// The labels in `wanted` come first.
pub(super) fn row(visitor: &Visitor, task: &TaskView, wanted: &[String]) -> Markup {
    let (now, shows_tenant) = (visitor.by.now, visitor.by.principal.is_operator());
    let mut labels: Vec<_> = task.labels.iter().collect();
    labels.sort_by_key(|(name, _)| !wanted.iter().any(|it| it.split(['=', ':']).next() == Some(name)));
    let shown = LABELS.max(wanted.len());
    html! {
        a.row href={ "/console/tasks/" (task.id) } {
            span.lead { (parts::status(task.status)) }
            span.main {
                span {
                    strong { (task.agent) } " " code.meta { (parts::short(task.id)) }
                    @for (name, value) in labels.iter().take(shown) { " " code.chip { (parts::text(&format!("{name}={value}"))) } }
                    @if labels.len() > shown { " " span.meta { "and " (labels.len() - shown) " more" } }
                    @if task.shadow { " " (parts::badge("plain", "shadow")) }
                }
                span.meta {
                    "for " (task.owner) @if shows_tenant { " of " (task.tenant) } " · " (counted(task.step, "step"))
                    @if let Some(reason) = &task.reason { " · " (parts::sentence(&json::cut(&reason.message, 100))) }
                }
            }
            span.side { (parts::ago(task.created_at, now)) }
        }
    }
}
