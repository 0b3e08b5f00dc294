//! Gives each message and summary of a change its place in its thread.

use leasehold_engine::model::{change::Change, event::TaskEvent, task::Task};
use uuid::Uuid;

use crate::db::{error::Result, pool::Session};

pub(crate) fn scope_of(task: &Task) -> Uuid {
    task.spec.turn().map_or(task.id.0, |thread| thread.id)
}

pub(super) async fn save(db: &mut Session<'_>, task: &Task, change: &Change) -> Result<()> {
    for (seq, event) in (task.last_event + 1 - change.events.len() as i64..).zip(&change.events) {
        let id = match event {
            TaskEvent::MessageCreated { id, .. } => Some(*id),
            TaskEvent::ThreadSummarized { .. } => None,
            _ => continue,
        };
        let insert = sqlx::query!(
            "INSERT INTO messages (task_id, seq, scope, turn, id) VALUES ($1, $2, $3, $4, $5)",
            task.id.0,
            seq,
            scope_of(task),
            task.spec.turn().map(|thread| thread.turn),
            id
        );
        db.run(|c| insert.execute(c)).await?;
    }
    Ok(())
}
