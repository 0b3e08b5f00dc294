//! Reads tasks and their histories.

use std::{collections::HashMap, num::NonZeroU32};

use leasehold_base::{id::TaskId, payload::Payload, time::Span};
use leasehold_engine::model::{
    call::Call,
    history::History,
    task::{Calls, Task},
};
use tokio::time::Instant;
use uuid::Uuid;

use super::snapshot::Snapshot;
use crate::{
    db::{
        batch::Batch,
        codec::{decode, decode_all, parse},
        core::Core,
        error::{Error, Result},
        pool::Session,
    },
    identity::grants,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Enough to show the task, but not to change it.
    Row,
    Whole,
}

impl Core {
    /// Those of the tasks that exist, in the order asked. One that cannot be read does not fail the others.
    pub(crate) async fn load(
        &self,
        db: &mut Session<'_>,
        ids: &[Uuid],
        depth: Depth,
    ) -> Result<Vec<(Uuid, Result<Snapshot>)>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let asked_at = Instant::now();
        let rows = db.run(|c| sqlx::query_file!("src/tasks/load.sql", ids, depth == Depth::Whole).fetch_all(c)).await?;
        let answered_at = Instant::now();
        let catalog = self.catalog(db, rows.first().map_or(0, |row| row.generation)).await?;
        let snapshots = rows.into_iter().map(|row| {
            let id = row.id;
            let read = || {
                let task = Task {
                    id: id.into(),
                    tenant: parse(&row.tenant)?,
                    owner: parse(&row.owner)?,
                    agent: parse(&row.agent)?,
                    agent_version: row.agent_version as u32,
                    queue: parse(&row.queue)?,
                    priority: row.priority,
                    parent: row.parent.map(TaskId),
                    spec: decode(&row.brief)?,
                    status: parse(&row.status)?,
                    step: row.step as u32,
                    epoch: row.epoch,
                    checkpoint: row.checkpoint,
                    external_version: row.inbox,
                    last_event: row.last_event,
                    wake_at: row.wake_at,
                    waits_for: row.waits_for,
                    last_try: row.last_try,
                    created_at: row.created_at,
                    finished_at: row.finished_at,
                    progress: decode(&row.progress)?,
                    calls: Calls(decode_all(row.calls.unwrap_or_default())?),
                    reviews: decode_all(row.reviews.unwrap_or_default())?,
                    signals: decode_all(row.signals.unwrap_or_default())?,
                };
                Ok(Snapshot {
                    task,
                    owner: grants::from_columns(&row.roles, &row.permissions, row.active),
                    catalog: catalog.clone(),
                    max_running: row.max_running.and_then(|max| NonZeroU32::new(max as u32)),
                    lease_ends: row.lease_expires_at.map(|at| asked_at + Span::between(row.now, at).get()),
                    claim: row.claim,
                    owner_version: row.owner_version,
                    clock: (row.now, answered_at),
                })
            };
            (id, read().map_err(|error: Error| Error::corrupt(format_args!("task {id}: {error}"))))
        });
        Ok(snapshots.collect())
    }

    /// Like [`Self::load`], leaving out, with a log line, any task that cannot be read.
    pub(crate) async fn load_readable(
        &self,
        db: &mut Session<'_>,
        ids: &[Uuid],
        depth: Depth,
    ) -> Result<Vec<Snapshot>> {
        let loaded = self.load(db, ids, depth).await?.into_iter();
        Ok(loaded.filter_map(|(_, snapshot)| snapshot.inspect_err(|error| tracing::error!("{error}")).ok()).collect())
    }
}

/// A fork inherits writes even when it starts at the first step.
pub(crate) fn has_history(task: &Task) -> bool {
    task.step > 0 || task.spec.origin.is_some()
}

/// The planner's memory and the settled calls.
pub(crate) async fn history(db: &mut Session<'_>, task: &Task) -> Result<History> {
    let row = sqlx::query!(
        r#"SELECT
            (SELECT state FROM steps WHERE task_id = $1 AND state IS NOT NULL ORDER BY step DESC LIMIT 1) AS state,
            ARRAY(SELECT body FROM steps WHERE task_id = $1 ORDER BY step) AS "steps!",
            ARRAY(SELECT body FROM calls WHERE task_id = $1 ORDER BY step, position) AS "calls!""#,
        task.id.0
    );
    let row = db.run(|c| row.fetch_one(c)).await?;
    let mut calls: Vec<Call> = decode_all(row.calls)?;
    calls.retain(|call| call.state().is_settled());
    Ok(History::new(decode(row.state.as_deref().unwrap_or("null"))?, decode_all(row.steps)?, calls))
}

/// The planner's state alone.
pub(crate) async fn state(db: &mut Session<'_>, task: TaskId) -> Result<Payload> {
    let latest = sqlx::query_scalar!(
        r#"SELECT state AS "state!" FROM steps WHERE task_id = $1 AND state IS NOT NULL ORDER BY step DESC LIMIT 1"#,
        task.0
    );
    decode(db.run(|c| latest.fetch_optional(c)).await?.as_deref().unwrap_or("null"))
}

/// Tasks to show, fetched together.
pub(crate) struct Reads;

impl Batch for Reads {
    type Item = TaskId;
    type Answer = Result<Option<Task>>;

    async fn run(core: &Core, ids: &[TaskId]) -> Result<Vec<Self::Answer>> {
        let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
        let mut db = core.pool.session("reading tasks").await?;
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for (id, snapshot) in core.load(&mut db, &ids, Depth::Row).await? {
            found.entry(id).or_default().push(snapshot.map(|snapshot| snapshot.task));
        }
        Ok(ids.iter().map(|id| found.get_mut(id).and_then(Vec::pop).transpose()).collect())
    }
}
