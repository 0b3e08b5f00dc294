//! Figures for `stats`, the console and metrics, and the list of live workers.

use std::time::Duration;

use leasehold_base::{
    id::Tenant,
    time::{Span, Time},
};
use leasehold_engine::access::Visibility;
use leasehold_wire::stats::{AgentStats, Health, Period, QueueLoad, WorkerView};
use uuid::Uuid;

use crate::{
    db::{codec::parse, error::Result},
    store::Store,
};

impl Store {
    pub async fn agent_stats(&self, view: &Visibility, since: Time) -> Result<Vec<AgentStats>> {
        // Ids carry the clock of the process that made them, which may be behind the database's.
        let millis = (since - Duration::from_secs(3600)).timestamp_millis().max(0) as u64;
        let first_id = uuid::Builder::from_unix_timestamp_millis(millis, &[0; 10]).into_uuid();
        let statement =
            sqlx::query_file!("src/stats/agents.sql", view.tenant.as_deref(), view.owner.as_deref(), since, first_id);
        let rows = self.core.pool.search("adding up tasks", |c| Box::pin(statement.fetch_all(c))).await?;
        let stats = rows.into_iter().map(|row| {
            Ok(AgentStats {
                agent: row.agent,
                tasks: row.tasks,
                ended: row.ended,
                succeeded: row.succeeded,
                completion_rate: (row.ended > 0).then(|| row.succeeded as f64 / row.ended as f64),
                calls: row.calls,
                failed_calls: row.failed_calls,
                interventions: row.interventions,
                unsettled_writes: row.unsettled_writes,
                p50_seconds: row.p50_seconds,
                p95_seconds: row.p95_seconds,
                cost: row.cost.as_deref().map(parse).transpose()?,
            })
        });
        stats.collect()
    }

    /// Oldest first.
    pub async fn periods(&self, view: &Visibility, count: i32, length: Span) -> Result<Vec<Period>> {
        let statement = sqlx::query_file!(
            "src/stats/periods.sql",
            view.tenant.as_deref(),
            view.owner.as_deref(),
            count,
            length.get().as_secs_f64()
        );
        let rows = self.core.pool.search("adding up periods", |c| Box::pin(statement.fetch_all(c))).await?;
        let periods = rows.into_iter().map(|row| {
            Ok(Period {
                start: row.start,
                backlog: row.backlog,
                succeeded: row.succeeded,
                ended_otherwise: row.ended_otherwise,
                p95_seconds: row.p95_seconds,
                known_cost: row.known_cost.as_deref().map(parse).transpose()?,
                has_unknown_cost: row.has_unknown_cost,
            })
        });
        periods.collect()
    }

    /// Each queue that an agent, a task or a worker names.
    pub async fn queues(&self) -> Result<Vec<QueueLoad>> {
        let defined: Vec<_> = self.catalog().await?.queues().iter().map(ToString::to_string).collect();
        let statement = sqlx::query_file_as!(QueueLoad, "src/stats/queues.sql", &defined);
        self.core.pool.session("measuring the queues").await?.run(|c| statement.fetch_all(c)).await
    }

    pub async fn health(&self) -> Result<Health> {
        let statement = sqlx::query_file_as!(Health, "src/stats/health.sql");
        self.core.pool.session("measuring the installation").await?.run(|c| statement.fetch_one(c)).await
    }

    pub async fn tenants(&self) -> Result<Vec<Tenant>> {
        let statement = sqlx::query_scalar!("SELECT name FROM tenants ORDER BY name");
        let names = self.core.pool.session("listing tenants").await?.run(|c| statement.fetch_all(c)).await?;
        names.iter().map(|name| parse(name)).collect()
    }

    /// A worker counts as live for `lasts` after saying so. Nothing depends on the list: it is only shown.
    pub async fn report_worker(
        &self,
        id: Uuid,
        (name, queues): (&str, &[String]),
        (running, concurrency): (usize, usize),
        lasts: Duration,
    ) -> Result<()> {
        let statement = sqlx::query!(
            "WITH gone AS (
                DELETE FROM workers WHERE id = ANY (ARRAY(SELECT id FROM workers WHERE live_until < now() AND id <> $1 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO workers (id, name, queues, running, concurrency, live_until)
            VALUES ($1, $2, $3, $4, $5, now() + make_interval(secs => $6))
            ON CONFLICT (id) DO UPDATE SET running = $4, live_until = excluded.live_until",
            id, name, queues, running as i32, concurrency as i32, lasts.as_secs_f64()
        );
        self.core.pool.session("reporting a worker").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    pub async fn workers(&self) -> Result<Vec<WorkerView>> {
        let statement = sqlx::query_as!(
            WorkerView,
            "SELECT name, queues, concurrency, running, started_at FROM workers WHERE live_until > now() ORDER BY name"
        );
        self.core.pool.session("listing workers").await?.run(|c| statement.fetch_all(c)).await
    }
}
