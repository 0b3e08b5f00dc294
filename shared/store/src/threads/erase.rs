//! Erases a thread, with the payloads of its turns, their children and their compensations.

use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_engine::{access::Principal, model::audit::AuditRecord};

use super::queries::VisibleThread;
use crate::{
    audit::{self, AuditScope},
    db::error::{Refusable, or_refuse},
    store::Store,
};

impl Store {
    /// Cancels the turns that have not ended. It is refused as `thread_busy` until they have, and can then be repeated.
    pub async fn erase_thread(&self, by: &Principal, thread: &VisibleThread) -> Refusable<()> {
        let busy = || Refusal::conflict("thread_busy", "one of its tasks has not ended yet; try again");
        or_refuse!(by.may_control(&by.tenant, &thread.outline.owner));
        let open = thread.open_turns(&mut self.core.pool.session("reading a thread").await?).await?;
        for (_, task) in open.into_iter().rev() {
            // It may have just ended by itself.
            drop(self.cancel(by, task).await?);
        }
        let unerased = sqlx::query_scalar!(
            r#"WITH RECURSIVE family (id) AS (
                SELECT task_id FROM thread_turns WHERE thread_id = $1
                UNION ALL SELECT task_id FROM family, LATERAL (SELECT task_id FROM briefs WHERE parent = family.id OFFSET 0) children
            )
            SELECT id AS "id!" FROM family WHERE (SELECT NOT is_erased FROM briefs WHERE task_id = family.id)
                   OR EXISTS (SELECT FROM derived d JOIN briefs USING (task_id) WHERE original = family.id AND NOT is_erased)"#,
            thread.id
        );
        let unerased = self.core.pool.session("listing a thread's tasks").await?.run(|c| unerased.fetch_all(c)).await?;
        for id in unerased.into_iter().map(TaskId) {
            let compensation = self.task(by, id).await?.ok().and_then(|task| task.progress.outcome.compensation);
            for id in compensation.into_iter().chain([id]) {
                if self.erase(by, id).await?.is_err_and(|refusal| refusal.code != "not_found") {
                    return Ok(Err(busy()));
                }
            }
        }
        let mut tx = self.core.begin("erasing a thread").await?;
        let remove =
            sqlx::query!("DELETE FROM threads WHERE id = $1 AND last_turn = $2", thread.id, thread.outline.turns);
        if tx.db.run(|c| remove.execute(c)).await?.rows_affected() == 0 {
            return tx.rollback().await.map(|()| Err(busy()));
        }
        let detail = serde_json::json!({"turns": thread.outline.turns});
        let record = AuditRecord::done("thread.erased", Some(by.actor_in(&by.tenant)), detail);
        audit::record(&mut tx.db, AuditScope::about(&by.tenant, &thread.outline.owner), record).await?;
        tx.commit().await.map(Ok)
    }
}
