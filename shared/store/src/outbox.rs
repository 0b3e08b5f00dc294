//! The outbox: rows that were committed with a change and have yet to take effect.

use std::collections::HashMap;

use leasehold_domain::{change::Outgoing, engine::Hold, id::TaskId, protocol::ChildOutcome};
use uuid::Uuid;

use crate::{Core, Result, Store, batch::Batch, error::decode, load::Depth, rows::Basis};

#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: Uuid,
    pub outgoing: Outgoing,
}

impl OutboxRow {
    pub fn recipient(&self) -> Option<TaskId> {
        match self.outgoing {
            Outgoing::Message { to, .. } => Some(to),
            _ => None,
        }
    }
}

impl Core {
    /// Passes committed rows to this process's relay. What does not fit is left to the reaper.
    pub(crate) fn hand_over(&self, rows: impl Iterator<Item = OutboxRow>) {
        rows.for_each(|row| drop(self.committed.try_send(row)));
    }
}

impl Store {
    /// Takes rows that their authors have not dealt with, for a few seconds. Rows are claimed rather than paged
    /// through, since one with a lower id may still be about to commit.
    pub async fn claim_leftovers(&self, max_rows: usize, also_for_broker: bool) -> Result<Vec<OutboxRow>> {
        let statement = sqlx::query!(
            "WITH due AS MATERIALIZED (
                SELECT id FROM outbox WHERE due_at <= statement_timestamp() AND ($2 OR recipient IS NOT NULL)
                ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED
            )
            UPDATE outbox SET due_at = clock_timestamp() + interval '5 seconds'
            WHERE id = ANY (ARRAY(SELECT id FROM due)) RETURNING id, body",
            max_rows as i64,
            also_for_broker
        );
        let rows =
            self.core.pool.session("claiming leftover outbox rows").await?.run(|c| statement.fetch_all(c)).await?;
        let readable = rows.into_iter().filter_map(|row| {
            let outgoing =
                decode(&row.body).inspect_err(|error| tracing::error!(outbox_row = %row.id, "{error}")).ok()?;
            Some(OutboxRow { id: row.id, outgoing })
        });
        Ok(readable.collect())
    }

    pub async fn delete_published(&self, ids: Vec<Uuid>) -> Result<()> {
        self.deletions.run(ids).await
    }

    /// Applies all the messages that wait for a task, and deletes them, in one commit.
    pub async fn deliver(&self, to: TaskId) -> Result<()> {
        let mut tx = self.core.begin("delivering messages to a task").await?;
        let snapshot = tx.lock(to).await?;
        let take = sqlx::query!("DELETE FROM outbox WHERE recipient = $1 RETURNING id, body", to.0);
        let mut rows = tx.db.run(|c| take.fetch_all(c)).await?;
        rows.sort_by_key(|row| row.id);
        let Some(mut snapshot) = snapshot.filter(|_| !rows.is_empty()) else { return tx.commit().await };

        let basis = Basis::locked(&snapshot.task);
        let mut transition = snapshot.transition()?;
        for row in rows {
            if let Outgoing::Message { message, .. } = decode(&row.body)? {
                transition.receive(&message);
            }
        }
        if let Some(children) = transition.ended_children() {
            let ids: Vec<_> = children.iter().map(|id| id.0).collect();
            let mut outcomes = HashMap::new();
            for (id, child) in self.core.load(&mut tx.db, &ids, Depth::Row).await? {
                let task = child?.task;
                let (output, reason) = (task.progress.output, task.progress.reason);
                outcomes.insert(id, ChildOutcome { task_id: task.id, status: task.status, output, reason });
            }
            transition.children_ended(ids.iter().filter_map(|id| outcomes.remove(id)).collect());
        }
        let change = transition.settle(Hold::Outside);
        tx.save(&snapshot, basis, change.as_ref()).await?;
        tx.commit().await
    }
}

/// Published rows, deleted together.
pub(crate) struct Deletions;

impl Batch for Deletions {
    type Item = Vec<Uuid>;
    type Answer = ();

    async fn run(core: &Core, all: &[Vec<Uuid>]) -> Result<Vec<()>> {
        let statement = sqlx::query!(
            "DELETE FROM outbox WHERE id = ANY (ARRAY(SELECT id FROM outbox WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED))",
            all.concat() as _
        );
        core.pool.session("deleting published outbox rows").await?.run(|c| statement.execute(c)).await?;
        Ok(vec![(); all.len()])
    }
}
