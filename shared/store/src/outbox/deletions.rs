//! Deletes the rows that the broker has confirmed.

use uuid::Uuid;

use crate::db::{batch::Batch, core::Core, error::Result};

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
