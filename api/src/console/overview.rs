//! How the last 24 hours went.

use std::time::Duration;

use axum::extract::State;
use leasehold_base::{
    money::Money,
    text::{counted, number},
    time::{Span, Time},
};
use leasehold_definitions::destination::DestinationKind;
use leasehold_store::Paging;
use leasehold_wire::{
    destination::{DestinationStatus, DestinationView},
    stats::{AgentStats, Period, ReviewAges, WorkerView},
};
use maud::{Markup, html};

use super::{
    chart::{Bar, bars},
    error_page::Shown,
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::state::Shared;

const HOURS: u32 = 24;
const SUMS_SHOWN: usize = 20;

pub(super) async fn page(State(api): State<Shared>, visitor: Visitor) -> Shown {
    let (store, by, now) = (&api.store, &visitor.by.principal, visitor.by.now);
    let view = by.listing(None)?;
    let (periods, ages, agents, slots) = tokio::try_join!(
        store.hours(&view, HOURS, now),
        store.review_ages(&view),
        store.agent_stats(&view, now - Span::days(1).get(), now),
        store.worker_slots(),
    )?;
    let (mut troubled, apps, workers) = match by.as_operator() {
        Ok(operator) => {
            (store.destinations(operator).await?, store.apps(operator).await?, store.workers(operator).await?)
        }
        Err(_) => Default::default(),
    };
    let (mut sums, spending) = match by.as_policy_reader() {
        Ok(reader) => {
            let paging = Paging { limit: SUMS_SHOWN + 1, after: None };
            (store.allowances(reader, (None, None), paging).await?, store.spending(reader.tenant()).await?)
        }
        Err(_) => Default::default(),
    };
    let has_more_sums = sums.len() > SUMS_SHOWN;
    sums.truncate(SUMS_SHOWN);
    // An app that is away holds nothing up until a task needs it, and has a table of its own.
    troubled.retain(|it| it.status != DestinationStatus::Up && (it.waiting > 0 || it.kind != DestinationKind::App));
    let content = html! {
        header.title { h1 { "Overview" } p.hint { "The last 24 hours, by the hour" @if view.tenant.is_none() { ", in all tenants" } } }
        div #overview data-live="30" {
            @if !troubled.is_empty() { (destinations(&troubled, now)) }
            div.charts { (history(&periods)) (review_ages(&ages, now)) (fleet(&slots, &workers)) }
            (super::policy::usage(&sums, has_more_sums, spending.as_ref()))
            @if !apps.is_empty() { (super::apps::table(&apps, now)) }
            @if agents.is_empty() { (parts::empty("No tasks in the last 24 hours", html! { "Figures by agent appear here once tasks have run." })) } @else { (by_agent(&agents)) }
        }
    };
    Ok(frame::page(&visitor, Section::Overview, "Overview", content))
}

fn seconds(seconds: f64) -> String {
    Span::from(Duration::try_from_secs_f64(seconds).unwrap_or_default()).rough()
}

fn whole(count: f64) -> String {
    number(count as i64)
}

fn cost(known: Option<Money>, has_unknown: bool) -> String {
    match known {
        Some(known) if has_unknown => format!("{} + unknown", number(known)),
        Some(known) => number(known),
        None if has_unknown => "not known".into(),
        None => "none reported".into(),
    }
}

fn history(periods: &[Period]) -> Markup {
    let chart = |title, figure: String, scale, of: &dyn Fn(&Period) -> Bar| {
        let timed = |period: &Period| Bar {
            caption: format!("{}: {}", period.start.format("%H:%M UTC"), of(period).caption),
            ..of(period)
        };
        bars(title, &figure, &periods.iter().map(timed).collect::<Vec<_>>(), scale, &["24 h ago", "now"])
    };
    let one = |value: f64, caption: String| Bar { parts: vec![(value, "calm")], caption };
    let amount = |period: &Period| period.known_cost.unwrap_or_default().to_string();
    let known = periods.iter().filter_map(|period| period.known_cost).reduce(|a, b| a + b);
    let total_cost = cost(known, periods.iter().any(|period| period.has_unknown_cost));
    let succeeded: i64 = periods.iter().map(|period| period.succeeded).sum();
    let ended = succeeded + periods.iter().map(|period| period.ended_otherwise).sum::<i64>();
    let latest = periods.iter().rev().find_map(|period| period.p95_seconds);
    html! {
        (chart("Backlog", counted(periods.last().map_or(0, |period| period.backlog), "task"), whole, &|period| one(period.backlog as f64, format!("{} not ended", period.backlog))))
        (chart("Throughput", format!("{} of {} succeeded", number(succeeded), number(ended)), whole, &|period| Bar {
            parts: vec![(period.succeeded as f64, "calm"), (period.ended_otherwise as f64, "bad")],
            caption: format!("{} succeeded, {} did not", period.succeeded, period.ended_otherwise),
        }))
        (chart("Latency, p95 of the last active hour", latest.map_or("–".into(), seconds), seconds, &|period| one(period.p95_seconds.unwrap_or(0.0), period.p95_seconds.map_or("nothing ended".into(), seconds))))
        (chart("Cost of ended tasks", total_cost, |top| format!("{top:.4}"), &|period| one(amount(period).parse().unwrap_or(0.0), cost(period.known_cost, period.has_unknown_cost))))
    }
}

fn destinations(troubled: &[DestinationView], now: Time) -> Markup {
    html! {
        section.card.scroll tabindex="0" aria-label="Outages" {
            h2 { "Outages" }
            table {
                thead { tr { th { "Destination" } th { "Status" } th { "Since" } th { "Last failure" } th.number { "Tasks waiting" } } }
                tbody {
                    @for destination in troubled {
                        tr {
                            th scope="row" {
                                (parts::text(&destination.name))
                                span.meta { " " (destination.kind.as_str().replace('_', " ")) @if let Some(tenant) = &destination.tenant { ", for " (tenant) } }
                            }
                            td { span.badge.bad[destination.status == DestinationStatus::Down] { (parts::capitalized(destination.status.as_str())) } }
                            td { @if let Some(since) = destination.since { (parts::ago(since, now)) } }
                            td { (destination.cause.as_deref().unwrap_or_default()) }
                            td.number { (number(destination.waiting)) }
                        }
                    }
                }
            }
        }
    }
}

fn review_ages(ages: &ReviewAges, now: Time) -> Markup {
    const AGES: [&str; 3] = ["under 1 h", "under 1 day", "older"];
    let bar = |(count, (age, tone)): (i64, _)| {
        let or_more = if count == ReviewAges::MAX_COUNTED { " or more" } else { "" };
        Bar { parts: vec![(count as f64, tone)], caption: format!("{count}{or_more} {age}") }
    };
    let all: Vec<_> = ages.counts.into_iter().zip(AGES.into_iter().zip(["calm", "warn", "bad"])).map(bar).collect();
    let oldest = ages.oldest.map(|oldest| format!("oldest {}", Span::between(oldest, now).rough()));
    let whole = |top: f64| whole(top) + if top as i64 == ReviewAges::MAX_COUNTED { " or more" } else { "" };
    bars("Open reviews, by age", &oldest.unwrap_or_else(|| "none".into()), &all, whole, &AGES)
}

/// Only an operator has `workers`.
fn fleet(slots: &[i32], workers: &[WorkerView]) -> Markup {
    html! {
        figure.card.chart {
            figcaption { span { "Live workers" } strong { (slots.len()) } }
            @if slots.is_empty() { p.notice.warn { "No worker is running, so no task makes progress." } }
            @if !workers.is_empty() {
                dl.facts.workers tabindex="0" {
                    @for worker in workers {
                        dt { (parts::text(&worker.name)) }
                        dd { (worker.running) span.meta { " of " (worker.concurrency) " · " (worker.queues.join(", ")) } meter value=(worker.running) max=(worker.concurrency) aria-label="Slots in use" {} }
                    }
                }
            } @else if !slots.is_empty() {
                p.hint { "Together they run up to " (counted(slots.iter().sum::<i32>(), "task")) " at once." }
            }
        }
    }
}

fn by_agent(agents: &[AgentStats]) -> Markup {
    let or_dash = |value: Option<String>| value.unwrap_or_else(|| "–".into());
    html! {
        section.card.scroll tabindex="0" aria-label="By agent" {
            h2 { "By agent" }
            p.hint { "A child task’s cost is counted with the task at the top of its tree, so the column adds up to what was spent." }
            @if agents.iter().any(|agent| agent.approximate) { p.hint { "These figures come from running totals, so the times are approximate." } }
            table {
                thead { tr { th { "Agent" } @for name in ["Tasks", "Completed", "Failed calls", "Needed a person", "Unsettled writes", "Median", "95th", "Cost"] { th.number { (name) } } } }
                tbody {
                    @for agent in agents {
                        tr {
                            th scope="row" { a href=(parts::link("/console/tasks", &[("agent", Some(&agent.agent))])) { (agent.agent) } }
                            td.number { (number(agent.tasks)) }
                            td.number { (or_dash(agent.completion_rate.map(|rate| format!("{:.0}%", (rate * 100.0).floor())))) }
                            @for count in [agent.failed_calls, agent.interventions, agent.unsettled_writes] { td.number { (number(count)) } }
                            @for latency in [agent.p50_seconds, agent.p95_seconds] { td.number { (or_dash(latency.map(seconds))) } }
                            td.number { @match (agent.cost, agent.root_cost) { (Some(_), None) => "in its parents’", (known, root) => (cost(known.and(root), known.is_none())) } }
                        }
                    }
                }
            }
        }
    }
}
