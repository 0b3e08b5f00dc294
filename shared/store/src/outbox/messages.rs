//! Delivers what one task has sent to another.

use leasehold_base::id::TaskId;
use leasehold_engine::model::outbox::Outgoing;

use crate::{
    db::{column::OUTBOX, error::Result},
    store::Store,
};

impl Store {
    /// Applies all the messages that wait for a task, and deletes them, in one commit.
    pub async fn deliver(&self, to: TaskId) -> Result<()> {
        let mut tx = self.core.begin("delivering messages to a task").await?;
        let snapshot = tx.lock(to).await?;
        let take = sqlx::query!("DELETE FROM outbox WHERE recipient = $1 RETURNING id, body", to.0);
        let mut rows = tx.db.run(|c| take.fetch_all(c)).await?;
        rows.sort_by_key(|row| row.id);
        let Some(mut snapshot) = snapshot.filter(|_| !rows.is_empty()) else { return tx.commit().await };
        let mut messages = Vec::new();
        for row in rows {
            if let Outgoing::Message { message, .. } = self.core.codec().open(OUTBOX, row.id, &row.body)? {
                messages.push(message);
            }
        }
        tx.receive(&mut snapshot, &messages).await?;
        tx.commit().await
    }
}
