//! Erases the payloads of a task that has ended, and of its shadows.

use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_engine::{
    access::Principal,
    commands::{Command, LeaseAction},
    model::{audit::AuditRecord, review::Review},
};

use super::{control::lock_visible, history, messages::forget_summaries};
use crate::{
    audit::{self, AuditScope},
    db::{
        column::{REVIEW, SPEC},
        error::{Refusable, or_refuse},
    },
    files::links,
    store::Store,
};

impl Store {
    /// Shadows go with it, since each is a copy of its input that its owner did not ask for.
    pub async fn erase(&self, by: &Principal, id: TaskId) -> Refusable<()> {
        or_refuse!(self.erase_one(by, id).await?);
        let shadows = sqlx::query!(
            r#"WITH RECURSIVE family (id) AS (
                SELECT task_id FROM derived WHERE original = $1 AND kind = 'shadow'
                UNION SELECT task_id FROM family, LATERAL (SELECT task_id FROM briefs WHERE parent = family.id OFFSET 0) children
            )
            SELECT id AS "id!", (SELECT finished_at IS NULL FROM tasks WHERE id = family.id) AS "is_open!" FROM family"#,
            id.0
        );
        let shadows = self.core.pool.session("listing a task's shadows").await?.run(|c| shadows.fetch_all(c)).await?;
        for shadow in shadows {
            if shadow.is_open {
                // It may have just ended by itself.
                drop(self.cancel(by, shadow.id.into()).await?);
            }
            if self.erase_one(by, shadow.id.into()).await?.is_err_and(|refusal| refusal.code == "task_not_final") {
                return Ok(Err(Refusal::conflict("task_not_final", "one of its shadows has not ended yet; try again")));
            }
        }
        Ok(Ok(()))
    }

    /// Its business keys stay taken, without their receipts.
    pub(crate) async fn erase_one(&self, by: &Principal, id: TaskId) -> Refusable<()> {
        let mut tx = self.core.begin("erasing a task").await?;
        let mut snapshot = lock_visible!(tx, by, id);
        let history = history::whole(&mut tx.db, &snapshot.task).await?;
        // First, since their locks are what guards the reviews of undelivered events.
        tx.db.run(|c| sqlx::query!("DELETE FROM deliveries WHERE task_id = $1", id.0).execute(c)).await?;
        let reviews = sqlx::query_scalar!("SELECT body FROM reviews WHERE task_id = $1", id.0);
        let reviews: Vec<Review> =
            self.core.codec().open_all(REVIEW, id, tx.db.run(|c| reviews.fetch_all(c)).await?)?;
        let has_live_parent = super::offers::has_live_parent(&mut tx.db, &snapshot.task).await?;
        let erase = Command::Erase { by, has_live_parent, history: &history, reviews: &reviews };
        if let Err(refusal) =
            tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(erase)).await?
        {
            return tx.conclude(Err(refusal)).await;
        }
        let task = &snapshot.task;
        forget_summaries(&mut tx.db, &[id.0]).await?;
        let erase = sqlx::query_file!("src/tasks/erase.sql", id.0, self.core.codec().seal(SPEC, id, &task.spec));
        tx.db.run(|c| erase.execute(c)).await?;
        let files = links::unlink(&mut tx.db, &[id.0]).await?;
        let record = AuditRecord::done("task.erased", Some(by.actor_in(&task.tenant)), serde_json::json!({}));
        audit::record(&mut tx.db, AuditScope::of_task(task), record).await?;
        tx.commit().await?;
        // Nobody can read them any more, and a reaper removes what is left.
        if !files.is_empty()
            && let Err(error) = self.remove_expired_among(Some(&files)).await
        {
            tracing::warn!("{error}");
        }
        Ok(Ok(()))
    }
}
