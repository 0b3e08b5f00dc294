//! Deletes the rows that the broker has confirmed.

use uuid::Uuid;

use crate::db::{batch::Batch, core::Core, error::Result};

/// Published rows, deleted together.
pub(crate) struct Deletions;

impl Batch for Deletions {
    type Item = Vec<Uuid>;
    type Answer = ();

    async fn run(core: &Core, all: &[Vec<Uuid>]) -> Result<Vec<()>> {
        // It does not wait for the disk, nor make a checkpoint wait behind it. A row that a crash brings back is only
        // published again.
        let statement = sqlx::query!(
            "WITH gone AS (DELETE FROM outbox WHERE id = ANY (ARRAY(SELECT id FROM outbox WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED)))
             SELECT set_config('synchronous_commit', 'off', true)",
            all.concat() as _
        );
        core.pool.session("deleting published outbox rows").await?.run(|c| statement.fetch_one(c)).await?;
        Ok(vec![(); all.len()])
    }
}
