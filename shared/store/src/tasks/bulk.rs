//! Cancels, pauses or resumes the tasks that match a filter.

use leasehold_base::{id::TaskId, time::Time};
use leasehold_engine::{
    access::Principal,
    commands::{Command, LeaseAction},
};
use leasehold_wire::bulk_action::{BulkAction, BulkActionOutcome, TaskAction};
use uuid::Uuid;

use super::load::Depth;
use crate::{
    db::{
        error::{Refusable, Result, or_refuse},
        paging::Paging,
        sweeper::SWEEP_SIZE,
    },
    store::Store,
};

/// A dry run reads only ids.
const COUNTED_AT_ONCE: usize = 10_000;

impl Store {
    /// Commits a few hundred at a time, newest first. Each passes the same checks as a single action.
    pub async fn act_on_many(&self, by: &Principal, bulk: &BulkAction, now: Time) -> Refusable<BulkActionOutcome> {
        let (view, statuses) = or_refuse!(bulk.scope(by));
        let mut filter = bulk.filter.clone();
        let before = *filter.before.insert(bulk.filter.before.unwrap_or(now).min(now));
        let mut outcome = BulkActionOutcome {
            matched: 0,
            changed: 0,
            skipped: 0,
            first_refusal: None,
            before,
            next_cursor: bulk.cursor,
        };
        let mut left = bulk.limit.filter(|_| !bulk.dry_run).unwrap_or(usize::MAX);
        while left > 0 {
            let limit = left.min(if bulk.dry_run { COUNTED_AT_ONCE } else { SWEEP_SIZE as usize });
            let (only_paused, paging) =
                (bulk.action == TaskAction::Resume, Paging { limit, after: outcome.next_cursor });
            let ids = self.find_tasks(&view, &filter, &statuses, only_paused, paging).await?;
            let mut rest = if bulk.dry_run { &[] } else { &ids[..] };
            while !rest.is_empty() {
                rest = self.act_on_some(by, bulk.action, rest, &mut outcome).await?;
            }
            outcome.matched += ids.len() as u64;
            outcome.next_cursor = ids.last().copied().map(TaskId).filter(|_| ids.len() == limit);
            left = if outcome.next_cursor.is_some() { left - limit } else { 0 };
        }
        let skipped = if bulk.dry_run { 0 } else { outcome.matched - outcome.changed };
        Ok(Ok(BulkActionOutcome { skipped, ..outcome }))
    }

    /// Gives those that did not fit in one commit.
    async fn act_on_some<'i>(
        &self,
        by: &Principal,
        action: TaskAction,
        mut ids: &'i [Uuid],
        outcome: &mut BulkActionOutcome,
    ) -> Result<&'i [Uuid]> {
        let command = match action {
            TaskAction::Cancel => Command::Cancel { by },
            TaskAction::Pause | TaskAction::Resume => Command::SetPaused { by, paused: action == TaskAction::Pause },
        };
        let mut tx = self.core.begin("changing tasks in bulk").await?;
        let lock = sqlx::query_scalar!("SELECT id FROM tasks WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", ids);
        tx.db.run(|c| lock.fetch_all(c)).await?;
        for mut snapshot in self.core.load_readable(&mut tx.db, &mut ids, Depth::Whole).await? {
            let before = action.holds_for(&snapshot.task);
            match tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await? {
                Ok(_) => outcome.changed += u64::from(!before),
                Err(refusal) => drop(outcome.first_refusal.get_or_insert(refusal.message)),
            }
        }
        tx.commit().await.map(|()| ids)
    }
}
