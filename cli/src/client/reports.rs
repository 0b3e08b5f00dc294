//! `leasehold audit`, `leasehold stats` and `leasehold destinations`.

use std::{io::Write, time::Duration};

use anyhow::Result;
use leasehold_base::{
    id::{Name, Tag, TaskId, Tenant, UserName},
    time::{Span, Time},
};
use leasehold_engine::model::audit::AuditOutcome;
use leasehold_wire::{
    app::AppView,
    figures::{Figures, Grouping},
};
use leasehold_wire::{audit::AuditEntry, destination::DestinationView, page::Page, stats::AgentStats};
use reqwest::Method;
use serde::Serialize;

use super::{Connection, note_more, past_argument};
use crate::output::{self, excerpt, or_blank};

#[derive(clap::Args, Serialize)]
pub struct AuditArgs {
    #[arg(long)]
    actor: Option<UserName>,
    /// An action, or the start of one, such as call.
    #[arg(long)]
    action: Option<Tag>,
    #[arg(long, value_parser = output::one_of(AuditOutcome::ALL))]
    outcome: Option<AuditOutcome>,
    #[arg(long)]
    tool: Option<Tag>,
    #[arg(long = "task")]
    task_id: Option<TaskId>,
    /// How long ago, such as 2h, or a time in RFC 3339
    #[arg(long, value_parser = past_argument)]
    since: Option<Time>,
    #[arg(long, value_parser = past_argument)]
    before: Option<Time>,
    /// Export all that matches, in this format. The export is itself recorded
    #[arg(long, value_parser = ["jsonl", "csv"])]
    format: Option<String>,
    #[arg(long, default_value_t = 100)]
    #[serde(skip)]
    limit: usize,
    #[command(flatten)]
    #[serde(skip)]
    connection: Connection,
}

pub async fn audit(args: AuditArgs) -> Result<()> {
    let client = args.connection.client()?;
    if args.format.is_some() {
        let mut file = client.respond(client.request(Method::GET, "/v1/audit/export").query(&args)).await?;
        while let Some(chunk) = file.chunk().await? {
            std::io::stdout().write_all(&chunk)?;
        }
        return Ok(());
    }
    args.connection.print(&client.list("/v1/audit", &args, args.limit).await?, |page: &Page<AuditEntry>| {
        let row = |entry: &AuditEntry| {
            let who = or_blank(entry.actor.as_ref()) + &or_blank(entry.via.as_ref().map(|via| format!(" via {via}")));
            let detail =
                if entry.detail == serde_json::json!({}) { String::new() } else { excerpt(&entry.detail, 120) };
            [
                output::time(entry.at),
                who,
                entry.action.clone(),
                entry.outcome.to_string(),
                or_blank(entry.subject.as_ref()),
                or_blank(entry.task_id),
                detail,
            ]
        };
        output::table(
            ["WHEN", "WHO", "ACTION", "OUTCOME", "FOR", "TASK", "DETAIL"],
            page.items.iter().map(row),
            "Nothing matches.",
        );
        note_more(page);
    });
    Ok(())
}

#[derive(clap::Args, Serialize)]
pub struct StatsArgs {
    /// Tasks created at or after: how long ago, such as 2h, or a time in RFC 3339. The last 24 hours, unless stated
    #[arg(long, value_parser = past_argument)]
    since: Option<Time>,
    /// For an operator, who otherwise sees all tenants
    #[arg(long)]
    tenant: Option<Tenant>,
    /// Group the tasks otherwise, and add rates and percentiles
    #[arg(long, value_parser = output::one_of(Grouping::ALL))]
    by: Option<Grouping>,
    #[arg(long)]
    agent: Option<Name>,
    #[command(flatten)]
    #[serde(skip)]
    connection: Connection,
}

pub async fn stats(args: StatsArgs) -> Result<()> {
    let client = args.connection.client()?;
    let request = client.request(Method::GET, "/v1/stats").query(&args);
    if args.by.is_some() {
        args.connection
            .print(&client.send(request).await?, |page: &Page<Figures>| super::agent::show_figures(&page.items));
        return Ok(());
    }
    args.connection.print(&client.send(request).await?, |page: &Page<AgentStats>| {
        let latency = |seconds: Option<f64>| {
            or_blank(
                seconds.map(|seconds| Span::from(Duration::try_from_secs_f64(seconds).unwrap_or_default()).rough()),
            )
        };
        let row = |stats: &AgentStats| {
            [
                stats.agent.clone(),
                stats.tasks.to_string(),
                format!("{} of {}", stats.succeeded, stats.ended),
                format!("{} of {}", stats.failed_calls, stats.calls),
                stats.interventions.to_string(),
                stats.unsettled_writes.to_string(),
                latency(stats.p50_seconds),
                latency(stats.p95_seconds),
                stats.cost.map_or("unknown".into(), |cost| cost.to_string()),
            ]
        };
        let header =
            ["AGENT", "TASKS", "SUCCEEDED", "FAILED CALLS", "REVIEWS", "UNSETTLED WRITES", "P50", "P95", "COST"];
        output::table(header, page.items.iter().map(row), "No task was created in that time.");
    });
    Ok(())
}

pub async fn apps(FleetArgs { connection }: FleetArgs) -> Result<()> {
    connection.print(&connection.client()?.get("/v1/apps").await?, |page: &Page<AppView>| {
        let rows = page.items.iter().flat_map(|app| {
            let away = format!("not connected; {} waiting", app.waiting);
            let away =
                app.connections.is_empty().then(|| [app.name.to_string(), "".into(), "".into(), "".into(), away]);
            away.into_iter().chain(app.connections.iter().map(|it| {
                let state = format!("{} of {} slots in use", it.running, it.slots);
                [
                    app.name.to_string(),
                    or_blank(it.build.as_ref()),
                    or_blank(it.name.as_ref()),
                    it.worker.clone(),
                    state,
                ]
            }))
        });
        output::table(["APP", "BUILD", "PROCESS", "WORKER", "STATE"], rows, "No app is defined or connected.");
    });
    Ok(())
}

#[derive(clap::Args)]
pub struct FleetArgs {
    #[command(flatten)]
    connection: Connection,
}

pub async fn destinations(FleetArgs { connection }: FleetArgs) -> Result<()> {
    connection.print(&connection.client()?.get("/v1/destinations").await?, |page: &Page<DestinationView>| {
        let row = |it: &DestinationView| {
            [
                it.kind.to_string(),
                it.name.clone() + &or_blank(it.tenant.as_ref().map(|tenant| format!(" for {tenant}"))),
                it.status.to_string(),
                or_blank(it.since.map(output::age)),
                it.waiting.to_string(),
                or_blank(it.cause.as_ref()),
            ]
        };
        let header = ["KIND", "NAME", "STATUS", "FOR", "WAITING", "CAUSE"];
        output::table(header, page.items.iter().map(row), "No definition names a destination.");
    });
    Ok(())
}
