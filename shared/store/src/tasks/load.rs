//! Reads tasks, a bounded number of bytes at a time.

use std::{collections::HashMap, num::NonZeroU32};

use leasehold_base::{id::TaskId, time::Span};
use leasehold_engine::model::task::{Calls, Task};
use tokio::time::Instant;
use uuid::Uuid;

use super::snapshot::Snapshot;
use crate::{
    db::{
        batch::Batch,
        codec::parse,
        column,
        core::Core,
        error::{Error, Result},
        pool::Session,
    },
    identity::grants,
};

const BYTES_AT_ONCE: i64 = 4 << 20;
/// An outline leaves the payloads out of a longer row. `load.sql` does so already, unless the row is sealed.
const MAX_OUTLINE_BYTES: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Enough to show the task without its input and output.
    Outline,
    /// Enough to show the task, but not to change it.
    Row,
    Whole,
}

impl Core {
    /// Reads from the front of `ids` as many as fit at once, and leaves the others there. Gives those that exist, in
    /// order. One that cannot be read does not fail the others.
    pub(crate) async fn load_some(
        &self,
        db: &mut Session<'_>,
        ids: &mut &[Uuid],
        depth: Depth,
    ) -> Result<Vec<(Uuid, Result<Snapshot>)>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let (asked_at, is_outline) = (Instant::now(), depth == Depth::Outline);
        // What an outline leaves out costs only Postgres's time, but Postgres can leave nothing out of a sealed row.
        let codec = self.codec();
        let max_bytes = if is_outline && codec.data_key().is_none() { 8 * BYTES_AT_ONCE } else { BYTES_AT_ONCE };
        let statement = sqlx::query_file!(
            "src/tasks/load.sql",
            *ids,
            depth == Depth::Whole,
            is_outline,
            max_bytes,
            MAX_OUTLINE_BYTES as i32
        );
        let rows = db.run(|c| statement.fetch_all(c)).await?;
        *ids = rows.last().filter(|last| last.is_last).map_or(&[], |last| &ids[last.position as usize..]);
        let answered_at = Instant::now();
        let catalog = self.catalog(db, rows.first().map_or(0, |row| row.generation)).await?;
        let snapshots = rows.into_iter().map(|row| {
            let id = row.id;
            let read = || {
                let mut task = Task {
                    id: id.into(),
                    tenant: parse(&row.tenant)?,
                    owner: parse(&row.owner)?,
                    agent: parse(&row.agent)?,
                    agent_version: row.agent_version as u32,
                    queue: parse(&row.queue)?,
                    priority: row.priority,
                    parent: row.parent.map(TaskId),
                    spec: codec.open(column::SPEC, id, &row.brief)?,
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
                    progress: codec.open(column::PROGRESS, id, &row.progress)?,
                    calls: Calls(codec.open_all(column::CALL, id, row.calls.unwrap_or_default())?),
                    reviews: codec.open_all(column::REVIEW, id, row.reviews.unwrap_or_default())?,
                    signals: codec.open_all(column::SIGNAL, id, row.signals.unwrap_or_default())?,
                };
                if is_outline && row.brief.len() > MAX_OUTLINE_BYTES {
                    let spec = std::sync::Arc::make_mut(&mut task.spec);
                    (spec.input, spec.undo) = Default::default();
                }
                if is_outline && row.progress.len() > MAX_OUTLINE_BYTES {
                    (task.progress.output, task.progress.notices) = Default::default();
                }
                Ok(Snapshot {
                    task,
                    owner: grants::from_columns(&row.roles, &row.permissions, row.active),
                    catalog: catalog.clone(),
                    max_running: row.max_running.and_then(|max| NonZeroU32::new(max as u32)),
                    has_spend_cap: row.has_spend_cap,
                    lease_ends: row.lease_expires_at.map(|at| asked_at + Span::between(row.now, at).get()),
                    claim: row.claim,
                    stored_bytes: row.bytes as usize,
                    owner_version: row.owner_version,
                    clock: (row.now, answered_at),
                })
            };
            (id, read().map_err(|error: Error| Error::corrupt(format_args!("task {id}: {error}"))))
        });
        Ok(snapshots.collect())
    }

    /// Like [`Self::load_some`]. A task that cannot be read is logged, and sweeps leave it out for a while.
    pub(crate) async fn load_readable(
        &self,
        db: &mut Session<'_>,
        ids: &mut &[Uuid],
        depth: Depth,
    ) -> Result<Vec<Snapshot>> {
        let readable =
            |(id, snapshot): (_, Result<_>)| snapshot.map_err(|why| self.task_sweeper.leave_out(id, &why)).ok();
        Ok(self.load_some(db, ids, depth).await?.into_iter().filter_map(readable).collect())
    }

    /// Reads them all, and holds on only to what `keep` makes of each.
    pub(crate) async fn load_each<T>(
        &self,
        db: &mut Session<'_>,
        mut ids: &[Uuid],
        depth: Depth,
        mut keep: impl FnMut(Task) -> T,
    ) -> Result<Vec<T>> {
        let mut kept = Vec::new();
        while !ids.is_empty() {
            for (_, snapshot) in self.load_some(db, &mut ids, depth).await? {
                kept.push(keep(snapshot?.task));
            }
        }
        Ok(kept)
    }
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
        let mut unread = &ids[..];
        while !unread.is_empty() {
            for (id, snapshot) in core.load_some(&mut db, &mut unread, Depth::Row).await? {
                found.entry(id).or_default().push(snapshot.map(|snapshot| snapshot.task));
            }
        }
        Ok(ids.iter().map(|id| found.get_mut(id).and_then(Vec::pop).transpose()).collect())
    }
}
