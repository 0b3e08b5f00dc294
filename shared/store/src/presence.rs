//! Which workers and reapers are live.

use std::{net::SocketAddr, time::Duration};

use leasehold_engine::access::Operator;
use leasehold_wire::stats::{Presence, WorkerView};
use uuid::Uuid;

use crate::{db::error::Result, store::Store};

impl Store {
    /// It reads no task, so a probe can afford it.
    pub async fn presence(&self) -> Result<Presence> {
        let catalog = self.catalog().await?;
        let statement = sqlx::query!(
            r#"SELECT EXISTS (SELECT FROM reapers WHERE live_until > now()) AS "has_reaper!",
                ARRAY(SELECT DISTINCT unnest(queues) FROM workers WHERE live_until > now()) AS "served!""#
        );
        let row = self.core.pool.session("looking for the other roles").await?.run(|c| statement.fetch_one(c)).await?;
        let has_workers = catalog.queues().iter().all(|queue| row.served.iter().any(|served| **served == ***queue));
        // A reaper of the release before does not report.
        Ok(Presence { has_reaper: Some(row.has_reaper).filter(|has| *has || !catalog.keeps_format_1), has_workers })
    }

    /// A reaper counts as live for `lasts` after saying so.
    pub async fn report_reaper(&self, id: Uuid, lasts: Duration) -> Result<()> {
        let statement = sqlx::query!(
            "WITH gone AS (
                DELETE FROM reapers WHERE id = ANY (ARRAY(SELECT id FROM reapers WHERE live_until < now() AND id <> $1 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO reapers VALUES ($1, now() + make_interval(secs => $2))
            ON CONFLICT (id) DO UPDATE SET live_until = excluded.live_until",
            id,
            lasts.as_secs_f64()
        );
        self.core.pool.session("reporting a reaper").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// A worker counts as live for `lasts` after saying so. One that listens on every address gives the one that Postgres sees.
    pub async fn report_worker(
        &self,
        id: Uuid,
        (name, queues): (&str, &[String]),
        (running, concurrency): (usize, usize),
        listens: Option<SocketAddr>,
        lasts: Duration,
    ) -> Result<()> {
        let statement = sqlx::query!(
            "WITH gone AS (
                DELETE FROM workers WHERE id = ANY (ARRAY(SELECT id FROM workers WHERE live_until < now() AND id <> $1 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO workers (id, name, queues, running, concurrency, live_until, listen_ip, listen_port)
            VALUES ($1, $2, $3, $4, $5, now() + make_interval(secs => $6), coalesce($7::text::inet, inet_client_addr(), '127.0.0.1'), $8)
            ON CONFLICT (id) DO UPDATE SET running = $4, live_until = excluded.live_until, listen_port = $8",
            id, name, queues, running as i32, concurrency as i32, lasts.as_secs_f64(),
            listens.map(|it| it.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string()),
            listens.map(|it| i32::from(it.port()))
        );
        self.core.pool.session("reporting a worker").await?.run(|c| statement.execute(c)).await.map(drop)
    }

    /// Names and loads say something about every tenant.
    pub async fn workers(&self, _: Operator<'_>) -> Result<Vec<WorkerView>> {
        self.live_workers().await
    }

    /// How many tasks each live worker runs at once.
    pub async fn worker_slots(&self) -> Result<Vec<i32>> {
        Ok(self.live_workers().await?.iter().map(|worker| worker.concurrency).collect())
    }

    async fn live_workers(&self) -> Result<Vec<WorkerView>> {
        let statement = sqlx::query_as!(
            WorkerView,
            "SELECT name, queues, concurrency, running, started_at FROM workers WHERE live_until > now() ORDER BY name"
        );
        self.core.pool.session("listing workers").await?.run(|c| statement.fetch_all(c)).await
    }
}
