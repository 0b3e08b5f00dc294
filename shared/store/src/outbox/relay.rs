//! What the relay asks of the outbox: the rows that are left over, and the deletion of those that it has published.

use uuid::Uuid;

use super::row::OutboxRow;
use crate::{
    db::{column::OUTBOX, error::Result},
    store::Store,
};

impl Store {
    /// Takes rows that their authors have not dealt with, for a few seconds. Rows are claimed rather than paged
    /// through, since one with a lower id may still be about to commit.
    pub async fn claim_leftovers(&self, max_rows: usize, also_for_broker: bool) -> Result<Vec<OutboxRow>> {
        let statement = sqlx::query!(
            "WITH due AS MATERIALIZED (
                SELECT id, octet_length(body) AS bytes FROM outbox
                WHERE due_at <= statement_timestamp() AND ($2 OR recipient IS NOT NULL)
                ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED
            )
            UPDATE outbox SET due_at = clock_timestamp() + interval '5 seconds'
            WHERE id = ANY (ARRAY(
                SELECT id FROM (SELECT id, bytes, sum(bytes) OVER (ORDER BY id) AS total FROM due) sized
                WHERE total - bytes < $3 OR bytes < 1024
            ))
            RETURNING id, body",
            max_rows as i64,
            also_for_broker,
            self.core.outbox_room.available_permits() as i64 / 2
        );
        let rows =
            self.core.pool.session("claiming leftover outbox rows").await?.run(|c| statement.fetch_all(c)).await?;
        let readable = rows.into_iter().filter_map(|row| {
            let outgoing = self
                .core
                .codec()
                .open(OUTBOX, row.id, &row.body)
                .inspect_err(|error| tracing::error!(outbox_row = %row.id, "{error}"))
                .ok()?;
            OutboxRow::new(row.id, outgoing).within(&self.core.outbox_room)
        });
        Ok(readable.collect())
    }

    pub async fn delete_published(&self, ids: Vec<Uuid>) -> Result<()> {
        self.deletions.run(ids).await
    }
}
