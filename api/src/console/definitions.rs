//! The agents, tools, gateways and schedules. Addresses and prompts are not shown: they are the operators' own.

use axum::{extract::State, response::Response};
use leasehold_base::{id::Name, json, refusal::Refusal};
use leasehold_definitions::{
    agent::PlannerKind, catalog::Catalog, definition::Kind, gateway::AGENT_PREFIX, rollout::Rollout, tool::Risk,
};
use leasehold_engine::access::Role;
use maud::{Markup, html};

use super::{
    error_page::{Shown, redirect_or},
    extract::{Path, Posted},
    frame::{self, Section},
    parts::{self, text},
    visitor::Visitor,
};
use crate::{
    gateway::caller::GatewayCaller,
    routes::schedules::{self, ScheduleView},
    state::{Api, Shared},
};

pub(super) async fn page(State(api): State<Shared>, visitor: Visitor) -> Shown {
    let by = &visitor.by;
    by.principal.listing(None)?;
    let schedules = schedules::visible_to(&api, by).await?;
    let mut rows = Vec::new();
    for view in &schedules {
        let why_not = match schedules::steerable(by, &view.name) {
            Ok(schedule) => api.store.why_not_run(&by.catalog, (&view.name, schedule), by.now).await?,
            Err(_) => None,
        };
        rows.push(schedule_row(&visitor, view, why_not));
    }
    let content = html! {
        header.title { h1 { "Agents, tools and schedules" } @if visitor.refusal.is_some() { a hidden data-address href="/console/definitions" {} } }
        @for unreadable in by.catalog.all_unreadable() {
            p.notice.bad { "The " (unreadable.kind) " " code { (unreadable.name) } " is disabled, since this version of Leasehold cannot read it." }
        }
        @if by.catalog.names(Kind::Agent).next().is_none() {
            (parts::empty("There is no agent yet", html! { "An operator adds them with " code { "leasehold apply" } "." }))
        } @else {
            (agents(&visitor))
        }
        @if by.catalog.names(Kind::Tool).next().is_some() { (tools(&by.catalog)) }
        @if by.catalog.names(Kind::Gateway).next().is_some() { (gateways(&api, &by.catalog)) }
        @if !schedules.is_empty() { (table("Schedules", &["Schedule", "When", "Next run", "Last task", ""], html! { @for row in rows { (row) } })) }
    };
    Ok(frame::page(&visitor, Section::Definitions, "Agents", content))
}

fn table(title: &str, columns: &[&str], rows: Markup) -> Markup {
    html! {
        section.card.scroll tabindex="0" aria-label=(title) {
            h2 { (title) }
            table.stacks { thead { tr { @for column in columns { th { @if column.is_empty() { span.unseen-label { "Actions" } } (column) } } } } tbody { (rows) } }
        }
    }
}

fn agents(visitor: &Visitor) -> Markup {
    let (catalog, grants) = (&visitor.by.catalog, &visitor.by.principal.grants);
    let rows = html! {
        @for (name, (version, agent)) in catalog.names(Kind::Agent).filter_map(|name| Some((name, catalog.agent(name)?))) {
            tr {
                th scope="row" {
                    a href={ "/console/agents/" (name) } { (name) } " " span.meta { "v" (version) }
                    @if let Some(Rollout { candidate: Some(candidate), percent, .. }) = catalog.rollout(name) { " " (parts::badge("busy", &format!("v{candidate} at {percent}%"))) }
                    p.meta { (text(&agent.description)) }
                }
                td data-label="Planner" { @match agent.planner.kind() { PlannerKind::Model(model) => { "Model " code { (model) } }, PlannerKind::App(app) => { "App " code { (app) } }, PlannerKind::Http(_) => "Own code", PlannerKind::Workflow(_) | PlannerKind::SingleCall => "Workflow" } }
                td data-label="Tools" { @for tool in &agent.tools { code.chip { (tool) } " " } }
                td data-label="Queue" { (agent.queue) }
                td.action { @if grants.has_role(Role::Member) && grants.permit(agent.permission.as_ref()) { a.button href={ "/console/submit?agent=" (name) } { "New task" } } }
            }
        }
    };
    table("Agents", &["Agent", "Planner", "Tools", "Queue", ""], rows)
}

fn tools(catalog: &Catalog) -> Markup {
    let rows = html! {
        @for (name, (version, tool)) in catalog.names(Kind::Tool).filter_map(|name| Some((name, catalog.tool(name)?))) {
            tr {
                th scope="row" {
                    (name) " " span.meta { "v" (version) } @if tool.disabled { " " (parts::badge("bad", "disabled")) }
                    p.meta { (text(&json::cut(&tool.description, 160))) }
                }
                td { (parts::risk(tool.risk)) }
                td {
                    @match tool.risk {
                        Risk::R0 | Risk::R1 => "At once",
                        Risk::R2 if tool.approval.auto.is_some() => "Under a standing rule, or once approved",
                        Risk::R2 => "Once approved",
                        Risk::R3 => "Once a second person approves",
                        Risk::R4 => "Never: a person does it",
                    }
                }
                td data-label="Needs" { @if let Some(permission) = &tool.permission { code { (text(permission)) } } }
                td data-label="Owner" { @if let Some(owner) = &tool.owner { (text(owner)) } }
            }
        }
    };
    table("Tools", &["Tool", "Risk", "Runs", "Needs", "Owner"], rows)
}

fn gateways(api: &Api, catalog: &Catalog) -> Markup {
    let rows = html! {
        @for (name, (version, gateway)) in catalog.names(Kind::Gateway).filter_map(|name| Some((name, catalog.gateway(name)?))) {
            tr {
                th scope="row" { (name) " " span.meta { "v" (version) } p.meta { (text(&json::cut(&gateway.description, 160))) } }
                td data-label="MCP" { code { (GatewayCaller::resource(api, name)) } }
                td data-label="Offers" { @for offer in gateway.tools.iter().chain(&gateway.agents) { code.chip { (offer) } " " } }
                td.action { a.button href={ "/console/tasks?agent=" (AGENT_PREFIX) (name) } { "Calls" } }
            }
        }
    };
    table("Gateways", &["Gateway", "MCP", "Offers", ""], rows)
}

fn schedule_row(visitor: &Visitor, schedule: &ScheduleView, why_not_run: Option<Refusal>) -> Markup {
    html! {
        tr id={ "schedule-" (schedule.name) } {
            th scope="row" { (schedule.name) p.meta { (schedule.agent) ", for " (schedule.user) " of " (schedule.tenant) } }
            td { code { (schedule.cron) } p.meta { (schedule.timezone) } }
            td data-label="Next run" { (schedule.next_runs.first().map_or(parts::badge("plain", if schedule.paused { "paused" } else { "ended" }), |at| parts::from_now(*at, visitor.by.now))) }
            td data-label="Last task" {
                @if let Some(id) = schedule.last_task_id { (parts::task_link(id)) }
                @if let Some(why) = why_not_run.as_ref().map(|it| &it.message).or(schedule.last_problem.as_ref().map(|it| &it.message)) { p.meta.urgent { (parts::sentence(why)) } }
            }
            td.action {
                @if schedules::steerable(&visitor.by, &schedule.name).is_ok() {
                    form.buttons method="post" action={ "/console/schedules/" (schedule.name) } {
                        (parts::csrf(visitor))
                        @if schedule.paused { button name="action" value="resume" { "Resume" } } @else { button name="action" value="pause" { "Pause" } }
                        @if why_not_run.is_none() { button name="action" value="run" { "Run now" } }
                    }
                }
            }
        }
    }
}

pub(super) async fn steer_schedule(
    State(api): State<Shared>,
    Path(name): Path<Name>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let done = async {
        Ok(match visitor.typed.get("action") {
            Some("run") => format!("/console/tasks/{}", schedules::run(&api, &visitor.by, &name).await?.id),
            Some(action @ ("pause" | "resume")) => {
                schedules::set_paused(&api, &visitor.by, &name, action == "pause").await?;
                format!("/console/definitions#schedule-{name}")
            }
            _ => Err(Refusal::invalid("invalid_body", "there is no such action"))?,
        })
    };
    let done = done.await;
    redirect_or(done, visitor, |visitor| page(State(api), visitor)).await
}
