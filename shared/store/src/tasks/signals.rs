//! Stores the signals that a task has received, and marks those that it has taken.

use leasehold_engine::model::{change::Change, task::Task};

use crate::db::{column::SIGNAL, error::Result, pool::Session};

pub(super) async fn save(db: &mut Session<'_>, task: &Task, change: &Change) -> Result<()> {
    if let Some((signal, key)) = &change.signal_received {
        let insert = sqlx::query!(
            "INSERT INTO signals (task_id, seq, tenant, idempotency_key, body) VALUES ($1, $2, $3, $4, $5)",
            task.id.0,
            signal.seq,
            &*task.tenant,
            key.as_deref(),
            db.codec().seal(SIGNAL, task.id, signal)
        );
        db.run(|c| insert.execute(c)).await?;
    }
    for seq in &change.signals_taken {
        let take = sqlx::query!("UPDATE signals SET body = NULL WHERE task_id = $1 AND seq = $2", task.id.0, seq);
        db.run(|c| take.execute(c)).await?;
    }
    Ok(())
}
