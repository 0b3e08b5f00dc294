//! Starting leases, and keeping them alive.

use std::time::Duration;

use leasehold_base::{id::TaskId, queue::Queue};
use tokio::time::Instant;
use uuid::Uuid;

use super::{lease::Lease, load::Depth};
use crate::{
    db::{
        address::DEADLINE,
        codec,
        error::Result,
        pool::{Pool, Session},
    },
    store::Store,
};

pub struct Claim<'a> {
    /// New for each claim.
    pub id: Uuid,
    pub worker: &'a str,
    pub queue: &'a Queue,
    /// The tenant whose turn came last.
    pub after_tenant: &'a str,
    /// Tenants that are passed over.
    pub except: &'a [String],
    pub max_tasks: usize,
    /// The claim ends with the task whose payloads take it past this.
    pub max_bytes: usize,
    pub takes_last_try: bool,
    pub lease: Duration,
}

impl Store {
    /// In the order of their turns. After an error the claim may have committed: ask [`Self::recover_claim`].
    pub async fn claim(&self, claim: &Claim<'_>) -> Result<Vec<Lease>> {
        let statement = sqlx::query_file_scalar!(
            "src/tasks/claim.sql",
            claim.queue.to_string(),
            claim.after_tenant,
            claim.max_tasks as i64,
            claim.lease.as_secs_f64(),
            i64::from(claim.takes_last_try),
            claim.id,
            codec::encode(&serde_json::json!({"worker": claim.worker})),
            claim.except,
            claim.max_bytes as i64
        );
        let mut db = self.core.pool.session("claiming tasks").await?;
        let ids = db.run(|c| statement.fetch_all(c)).await?;
        self.leases(&mut db, claim.id, &ids).await
    }

    /// The leases that a claim took although its caller heard of none.
    pub async fn recover_claim(&self, claim: Uuid) -> Result<Vec<Lease>> {
        let mut db = self.core.pool.session("looking for the tasks of an unanswered claim").await?;
        let statement = sqlx::query_scalar!("SELECT id FROM tasks WHERE status = 'running' AND claim = $1", claim);
        let ids = db.run(|c| statement.fetch_all(c)).await?;
        self.leases(&mut db, claim, &ids).await
    }

    async fn leases(&self, db: &mut Session<'_>, claim: Uuid, mut ids: &[Uuid]) -> Result<Vec<Lease>> {
        let mut snapshots = Vec::new();
        while !ids.is_empty() {
            snapshots.extend(self.core.load_readable(db, &mut ids, Depth::Whole).await?);
        }
        // A process that froze since its claim may find that a task has gone to another worker.
        let still_ours = snapshots.into_iter().filter(|snapshot| snapshot.claim == Some(claim));
        Ok(still_ours.map(|snapshot| Lease::new(self.clone(), snapshot)).collect())
    }

    pub fn heartbeats(&self, lease: Duration) -> Heartbeats {
        Heartbeats { pool: self.core.pool.split_off_one(DEADLINE.min(lease / 2)), lease }
    }
}

/// Renews leases over a connection of its own, so that no backlog of checkpoints can delay it.
pub struct Heartbeats {
    pool: Pool,
    lease: Duration,
}

/// A lease that is still held.
#[derive(Clone, Copy, Debug)]
pub struct Renewal {
    pub task: TaskId,
    pub epoch: i64,
    pub external_version: i64,
    /// By this process's monotonic clock, and never later than the database has it.
    pub ends: Instant,
}

impl Heartbeats {
    /// Often enough to bring back a cancel within a second, and to have several tries before a lease ends.
    pub fn interval(&self) -> Duration {
        (self.lease / 6).min(Duration::from_secs(1))
    }

    /// Takes (task, epoch) pairs. A lease that is not in the answer has ended.
    pub async fn renew(&self, leases: &[(TaskId, i64)]) -> Result<Vec<Renewal>> {
        // A lease is rewritten only once a sixth of it has passed, so short tasks cost no write at all.
        let renew_below = self.lease * 5 / 6;
        let (ids, epochs): (Vec<_>, Vec<_>) = leases.iter().map(|(id, epoch)| (id.0, *epoch)).unzip();
        let statement = sqlx::query_file!(
            "src/tasks/renew.sql",
            &ids,
            &epochs,
            self.lease.as_secs_f64(),
            renew_below.as_secs_f64()
        );
        let mut db = self.pool.session("renewing leases").await?;
        let asked_at = Instant::now();
        let rows = db.run(|c| statement.fetch_all(c)).await?;
        let ends = |seconds_left: f64| asked_at + Duration::from_secs_f64(seconds_left.max(0.0));
        Ok(rows
            .iter()
            .map(|row| Renewal {
                task: row.id.into(),
                epoch: row.epoch,
                external_version: row.inbox,
                ends: ends(row.seconds_left),
            })
            .collect())
    }
}
