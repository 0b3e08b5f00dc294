//! Finding tasks, and submitting one.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::{
    id::{Name, TaskId},
    json::{self, empty_object},
    refusal::Refusal,
    text::counted,
    time::Time,
};
use leasehold_definitions::definition::Kind;
use leasehold_engine::{access::Role, commands::Submission, model::status::Status};
use leasehold_store::Payloads;
use leasehold_wire::task::TaskView;
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    bulk_action,
    error_page::{ErrorPage, Shown},
    extract::{Filtered, Form, Posted, Query},
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::{
    paging::PageQuery,
    routes::{submit, tasks},
    state::Shared,
};

/// How many of a task's labels its row shows.
const LABELS: usize = 3;

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Filtered(mut filter): Filtered,
    Query(paging): Query<PageQuery>,
) -> Shown<Response> {
    // One box takes an id or a label.
    filter.label.iter_mut().for_each(|label| *label = label.trim().into());
    if let Some(id) = filter.label.first().and_then(|text| text.parse::<TaskId>().ok()) {
        return Ok(Redirect::to(&format!("/console/tasks/{id}")).into_response());
    }
    let by = &visitor.by;
    let page = tasks::page(&api, by, &filter, &paging, Payloads::NotNeeded).await?;
    let stated = bulk_action::stated(&filter);
    let narrowed: Vec<_> = stated.iter().map(|(name, value)| (*name, Some(&**value))).collect();
    let content = html! {
        header.title { h1 { "Tasks" } @if by.principal.grants.has_role(Role::Member) { a.button.primary href="/console/submit" { "New task" } } }
        form.filters {
            label.grow { "Search" input type="search" name="label" value=[filter.label.first()] placeholder="A task’s id, or a label such as customer=42"; }
            @for label in filter.label.iter().skip(1).map(Some).chain(filter.label.first().map(|_| None)) {
                label { "And the label" input name="label" value=[label]; }
            }
            (parts::select("Status", "status", Status::ALL.iter().map(|status| status.as_str()), filter.status.map(Status::as_str)))
            (parts::select("Agent", "agent", by.catalog.names(Kind::Agent).map(|name| &**name), filter.agent.as_deref()))
            @if by.principal.is_operator() { label { "Tenant" input name="tenant" value=[filter.tenant.as_deref()] placeholder="All"; } }
            @for (name, value) in stated.iter().filter(|(name, _)| ["parent_id", "since", "before"].contains(name)) {
                label { (parts::capitalized(&name.replace('_', " "))) input name=(name) value=(value); }
            }
            button { "Search" }
        }
        div #tasks data-live {
            @if !page.items.is_empty() {
                ul.rows.card aria-label="Tasks, newest first" { @for task in &page.items { li { (row(task, by.now, by.principal.is_operator())) } } }
                (parts::next_page("/console/tasks", &narrowed, page.next_cursor.as_deref()))
                @if !narrowed.is_empty() { (bulk_action::offers(&visitor, &filter)) }
            } @else if !narrowed.is_empty() {
                (parts::empty("No task matches", html! { a href="/console/tasks" { "Show all tasks" } }))
            } @else {
                (parts::empty("No tasks yet", html! { "Start one here, or with " code { "leasehold task submit" } "." }))
            }
        }
    };
    Ok(frame::page(&visitor, Section::Tasks, "Tasks", content).into_response())
}

pub(super) fn row(task: &TaskView, now: Time, shows_tenant: bool) -> Markup {
    html! {
        a.row href={ "/console/tasks/" (task.id) } {
            span.lead { (parts::status(task.status)) }
            span.main {
                span {
                    strong { (task.agent) } " " code.meta { (parts::short(task.id)) }
                    @for (name, value) in task.labels.iter().take(LABELS) { " " code.chip { (parts::text(&format!("{name}={value}"))) } }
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

#[derive(Deserialize)]
pub(super) struct Choice {
    agent: Option<Name>,
}

pub(super) async fn form(visitor: Visitor, Query(choice): Query<Choice>) -> Shown {
    visitor.by.principal.require(Role::Member)?;
    Ok(render(&visitor, choice.agent.as_deref(), None))
}

fn render(visitor: &Visitor, chosen: Option<&str>, refused: Option<(&Form, &str)>) -> Markup {
    let (catalog, grants) = (&visitor.by.catalog, &visitor.by.principal.grants);
    let agents = catalog.names(Kind::Agent).filter_map(|name| Some((name, catalog.agent(name)?.1)));
    let agents: Vec<_> = agents.filter(|(_, agent)| grants.permit(agent.permission.as_ref())).collect();
    let content = html! {
        p.crumbs { a href="/console/tasks" { "Tasks" } " / New" }
        header.title { h1 { "New task" } }
        @if let Some((_, why)) = refused { p.notice.bad role="alert" { (parts::sentence(why)) } }
        @if agents.is_empty() {
            (parts::empty("There is no agent that you may run", html! { "An operator adds agents with " code { "leasehold apply" } "." }))
        } @else {
            form.card.stack.narrow method="post" action="/console/submit" {
                (parts::csrf(visitor))
                // A double click or a reload then gives the same task.
                input type="hidden" name="key" value=(uuid::Uuid::now_v7());
                label { "Agent" select name="agent" { @for (name, _) in &agents { option value=(name) selected[chosen == Some(name)] { (name) } } } }
                label { "Input, as text or JSON" textarea name="input" rows="8" { (refused.and_then(|(form, _)| form.raw("input")).unwrap_or_default()) } }
                @for (name, schema) in agents.iter().filter_map(|(name, agent)| Some((name, agent.input_schema.as_ref()?))) {
                    (parts::schema(&format!("What {name} takes"), schema.source(), chosen == Some(name)))
                }
                div.buttons { button.primary { "Submit" } }
            }
        }
    };
    frame::page(visitor, Section::Tasks, "New task", content)
}

pub(super) async fn submit(State(api): State<Shared>, Posted(visitor, form): Posted) -> Shown<Response> {
    let submitted = async {
        let input = match form.get("input") {
            Some(text) if text.starts_with(['{', '[']) => json::parse(text.as_bytes())
                .map_err(|error| Refusal::invalid("invalid_input", format!("the input is not valid JSON: {error}")))?,
            text => text.map_or_else(empty_object, |text| text.replace("\r\n", "\n").into()),
        };
        let task = Submission {
            agent: form.required("agent")?,
            input,
            priority: None,
            run_at: None,
            budget: None,
            concurrency_key: None,
            labels: None,
            version: None,
            shadow: false,
        };
        submit::submit(&api, &visitor.by, form.parsed("key")?, None, vec![task]).await
    };
    Ok(match submitted.await {
        Ok(tasks) => Redirect::to(&format!("/console/tasks/{}", tasks[0].id)).into_response(),
        Err(problem) => {
            let page = render(&visitor, form.get("agent"), Some((&form, &problem.detail)));
            ErrorPage(problem).showing(page)
        }
    })
}
