//! Figures about tasks, reviews and workers.

use leasehold_base::{money::Money, time::Time};
use leasehold_engine::model::review::ReviewKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Of one agent's tasks that were created in a period.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentStats {
    pub agent: String,
    pub tasks: i64,
    pub ended: i64,
    pub succeeded: i64,
    /// Succeeded, as a share of ended. Null while none has ended.
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub completion_rate: Option<f64>,
    pub calls: i64,
    pub failed_calls: i64,
    /// Reviews opened.
    pub interventions: i64,
    /// Writes that are `running` or `reconciling`.
    pub unsettled_writes: i64,
    /// From creation to the end.
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub p50_seconds: Option<f64>,
    #[serde(deserialize_with = "leasehold_base::json::float")]
    pub p95_seconds: Option<f64>,
    /// With that of their children. Null if any of it is unknown, or nothing had a price.
    pub cost: Option<Money>,
    /// The part of `cost` that is of tasks without a parent. These add up to what was spent.
    #[serde(default)]
    pub root_cost: Option<Money>,
    /// There were over 1,000 tasks in all, so the figures come from running totals. These start at a whole minute, have
    /// latencies to within 6%, and count a task's calls and cost once it has ended. With `by`, it says that the
    /// figures are of a sample: the latest 5,000 tasks, and the first 400 events of each.
    #[serde(default)]
    pub approximate: bool,
}

/// What happened in one stretch of time.
#[derive(Clone, Debug)]
pub struct Period {
    pub start: Time,
    /// Tasks that had not ended at its end.
    pub backlog: i64,
    pub succeeded: i64,
    pub ended_otherwise: i64,
    pub p95_seconds: Option<f64>,
    pub known_cost: Option<Money>,
    pub has_unknown_cost: bool,
}

/// Open reviews that are alike.
#[derive(Clone, Debug)]
pub struct ReviewGroup {
    pub kind: ReviewKind,
    pub agent: String,
    pub reason: String,
    pub destination: Option<String>,
    pub count: i64,
    pub oldest: Time,
}

/// How long the open reviews have waited.
#[derive(Clone, Debug)]
pub struct ReviewAges {
    pub oldest: Option<Time>,
    /// How many are under an hour old, under a day, and older.
    pub counts: [i64; 3],
}

impl ReviewAges {
    /// Each count stops here.
    pub const MAX_COUNTED: i64 = 1000;
}

/// Whether the roles that work needs are running.
#[derive(Clone, Copy, Debug)]
pub struct Presence {
    /// Not known while an upgrade is not finalized.
    pub has_reaper: Option<bool>,
    /// Each queue that a current agent uses has one.
    pub has_workers: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Worker)]
pub struct WorkerView {
    pub name: String,
    pub queues: Vec<String>,
    pub concurrency: i32,
    pub running: i32,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
}

/// How one queue stands, across all tenants.
#[derive(Clone, Debug)]
pub struct QueueLoad {
    pub queue: String,
    pub runnable: i64,
    pub running: i64,
    /// How long the oldest runnable task has been so.
    pub backlog_seconds: f64,
    pub workers: i64,
}

/// How the whole installation stands.
#[derive(Clone, Debug)]
pub struct Health {
    pub now: Time,
    pub outbox_rows: i64,
    pub outbox_lag_seconds: f64,
    /// Writes that are `reconciling`.
    pub reconciling_writes: i64,
    /// How long the oldest open snapshot has kept vacuum from doing its work.
    pub snapshot_seconds: f64,
    /// How late the oldest timer or expired lease is. It grows when no reaper runs.
    pub overdue_seconds: f64,
    /// Whether Postgres flushes a commit before it acknowledges it.
    pub is_durable: bool,
}
