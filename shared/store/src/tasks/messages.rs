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

/// Of the turns after these, since each may repeat what was said in them. The next turn makes a new one if it needs it.
pub(super) async fn forget_summaries(db: &mut Session<'_>, tasks: &[Uuid]) -> Result<()> {
    let statement = sqlx::query!(
        "WITH gone AS (
            DELETE FROM messages m USING thread_turns t
            WHERE t.task_id = ANY ($1) AND m.scope = t.thread_id AND m.id IS NULL AND m.turn > t.turn RETURNING m.task_id, m.seq
        )
        UPDATE events e SET data = '{}' FROM gone WHERE (e.task_id, e.seq) = (gone.task_id, gone.seq)",
        tasks
    );
    db.run(|c| statement.execute(c)).await.map(drop)
}
