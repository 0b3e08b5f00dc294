//! Two versions of an agent side by side, and the controls of its trial.

use axum::{extract::State, response::Response};
use leasehold_base::{id::Name, refusal::Refusal, text::counted};
use leasehold_definitions::definition::Kind;
use leasehold_engine::access::Role;
use leasehold_wire::{
    comparison::{Comparison, ShadowReport, TaskSummary},
    figures::Figures,
};
use maud::{Markup, html};

use super::{
    chart,
    error_page::{Shown, redirect_or},
    extract::{Path, Posted, Query},
    frame::{self, Section},
    parts::{self, text},
    visitor::Visitor,
};
use crate::{
    routes::agents::{self, Compared, TryRequest},
    state::Shared,
};

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(agent): Path<Name>,
    Query(compared): Query<Compared>,
) -> Shown {
    let comparison = agents::compare(&api, &visitor.by, agent, compared).await?;
    let Comparison { agent, rollout, from, to, figures, shadows } = &comparison;
    let versions = |name: &str, chosen: u32| {
        let all = (1..=visitor.by.catalog.latest(Kind::Agent, agent).0).rev();
        let kept = all.filter(|version| visitor.by.catalog.version(Kind::Agent, agent, *version).is_some());
        html! { label { (parts::capitalized(name)) select name=(name) { @for version in kept { option value=(version) selected[version == chosen] { "Version " (version) } } } } }
    };
    let content = html! {
        p.crumbs { a href="/console/definitions" { "Agents" } " / " (agent) }
        header.title { h1 { (agent) } (controls(&visitor, &comparison)) }
        p.notice {
            "Version " (rollout.live) " is live."
            @if let Some(candidate) = rollout.candidate { " Version " (candidate) " is the candidate, and runs " (rollout.percent) "% of new tasks." }
        }
        form.filters { (versions("from", *from)) (versions("to", *to)) button { "Compare" } }
        @if figures.is_empty() { (parts::empty("No task in the last 7 days", html! { "Figures appear once these versions have run." })) }
        @else { (side_by_side(figures)) }
        @if shadows.running > 0 || shadows.same_writes.of > 0 { (shadow_report(shadows)) }
    };
    Ok(frame::page(&visitor, Section::Definitions, agent, content))
}

fn controls(visitor: &Visitor, Comparison { rollout, .. }: &Comparison) -> Markup {
    let Some(candidate) = rollout.candidate else { return html! {} };
    let by = &visitor.by.principal;
    html! {
        div.buttons {
            @if by.grants.has_role(Role::Admin) {
                (parts::asking(visitor, "try", "Shadow", html! {
                    p { "Version " (candidate) " runs on the inputs of recent tasks. Its reads and its model are real, and it sends no write." }
                    label { "Tasks" input type="number" name="last" min="1" max="1000" value="100"; }
                    button.primary { "Start the shadows" }
                }))
            }
            @if by.is_operator() {
                (parts::asking(visitor, "promote", "Promote", html! { p { "All new tasks run version " (candidate) "." } button.primary { "Promote it" } }))
                (parts::asking(visitor, "rollback", "Roll back", html! { p { "All new tasks run version " (rollout.live) "." } button.danger { "Roll it back" } }))
            }
        }
    }
}

fn side_by_side(columns: &[Figures]) -> Markup {
    let cell = |column: &Figures, content: Markup| html! { td data-label=(column.name()) { (content) } };
    let first = &columns[0].quality;
    html! {
        section.card.scroll tabindex="0" aria-label="Figures" {
            h2 { "Figures" }
            p.hint { "A bar spans the rates that fit the counts, with 95% confidence. Where two bars overlap much, more tasks are needed to tell them apart. For steps, times and cost, a bar marks p50 and ends at p95." }
            @if columns[0].totals.approximate { p.hint { "These are of a sample of the latest tasks." } }
            table.stacks.figures {
                thead { tr { td {} @for column in columns { th scope="col" { (column.name()) } } } }
                tbody {
                    tr { th scope="row" { "Tasks" } @for it in columns { (cell(it, html! { (it.totals.tasks) })) } }
                    @for (row, (name, _)) in first.rates().into_iter().enumerate().filter(|(row, _)| columns.iter().any(|it| it.quality.rates()[*row].1.rate.is_some())) {
                        tr { th scope="row" { (parts::capitalized(name)) } @for it in columns {
                            @let rate = it.quality.rates()[row].1;
                            (cell(it, html! { (rate.in_words()) (chart::interval(rate.low, rate.rate, rate.high)) }))
                        } }
                    }
                    tr { th scope="row" { "Feedback" } @for it in columns {
                        @let score = it.quality.feedback;
                        (cell(it, html! { (score.in_words()) (chart::interval(score.low, score.mean, score.high)) }))
                    } }
                    @for (row, (name, _, write)) in first.percentiles().into_iter().enumerate().filter(|(row, _)| columns.iter().any(|it| it.quality.percentiles()[*row].1.is_some())) {
                        @let top = columns.iter().filter_map(|it| it.quality.percentiles()[row].1).fold(f64::MIN_POSITIVE, |top, it| top.max(it.p95));
                        tr { th scope="row" { (parts::capitalized(name)) } @for it in columns {
                            (cell(it, it.quality.percentiles()[row].1.map_or(html! { "-" }, |spread| html! {
                                "p50 " (write(spread.p50)) ", p95 " (write(spread.p95))
                                (chart::interval(Some(0.0), Some(spread.p50 / top), Some(spread.p95 / top)))
                            })))
                        } }
                    }
                    tr { th scope="row" { "Cost" } @for it in columns { (cell(it, html! { (it.totals.cost.map_or("not known".into(), |cost| cost.to_string())) })) } }
                }
            }
        }
    }
}

fn course(label: &str, course: &TaskSummary) -> Markup {
    html! {
        div {
            h3 { a href={ "/console/tasks/" (course.task_id) } { (label) " " code { (parts::short(course.task_id)) } } }
            @for write in &course.writes { pre { (text(&write.in_words())) } }
            @if course.writes.is_empty() { p.meta { "It proposed no write." } }
            p { (text(&course.ending_in_words())) }
        }
    }
}

fn shadow_report(report: &ShadowReport) -> Markup {
    html! {
        section #shadows .card data-live {
            h2 { "Shadows" }
            p { "The same writes were proposed in " (report.same_writes) ", and the output was the same in " (report.same_output) "." }
            @if report.running > 0 { p.hint { (counted(report.running, "shadow")) " still running." } }
            @for difference in &report.differences {
                div.pair { (course("Live", &difference.live)) (course(if difference.same_writes { "Shadow" } else { "Shadow, with other writes" }, &difference.shadow)) }
            }
        }
    }
}

pub(super) async fn act(
    State(api): State<Shared>,
    Path(agent): Path<Name>,
    Query(compared): Query<Compared>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let done = async {
        match visitor.typed.get("action") {
            Some("try") => {
                let request = TryRequest { last: visitor.typed.count("last")?.map(|last| last as _), version: None };
                agents::start_shadows(&api, &visitor.by, &agent, request).await?;
            }
            Some(action @ ("promote" | "rollback")) => {
                api.store.end_trial(visitor.by.principal.as_operator()?, &agent, action == "promote").await??;
            }
            _ => Err(Refusal::invalid("invalid_body", "there is no such action"))?,
        }
        Ok(format!("/console/agents/{agent}"))
    };
    let done = done.await;
    redirect_or(done, visitor, |visitor| page(State(api), visitor, Path(agent), Query(compared))).await
}
