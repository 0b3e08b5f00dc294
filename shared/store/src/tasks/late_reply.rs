//! Takes a write's reply from a worker whose lease has ended.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{attempt::LateReply, audit::AuditRecord, status::Status},
};

use crate::{
    audit::{self, AuditScope},
    db::error::Result,
    store::Store,
};

impl Store {
    /// If nobody has taken away the lease of this `epoch` yet, that ends here too, and counts against nothing.
    pub async fn offer_late_reply(&self, id: TaskId, epoch: i64, reply: &LateReply) -> Result<()> {
        let mut tx = self.core.begin("offering a late reply").await?;
        let Some(mut snapshot) = tx.lock(id).await? else { return tx.rollback().await };
        let is_own = snapshot.task.status == Status::Running && snapshot.task.epoch == epoch;
        let lease_action = if is_own { LeaseAction::Evict } else { LeaseAction::Outside };
        let offer = Command::LateReply { reply };
        let _ = tx.change(&mut snapshot, lease_action, |transition| transition.apply(offer)).await?;

        // A person has said that it did not happen, and the task has gone on. That cannot be mended, only made known.
        let is_denied = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM calls WHERE idempotency_key = $1 AND state = 'failed') AS "exists!""#,
            reply.idempotency_key
        );
        if reply.happened() && tx.db.run(|c| is_denied.fetch_one(c)).await? {
            tracing::error!(task = %id, call = %reply.call, "a write that is on record as failed did happen");
            let detail = serde_json::json!({"call_id": reply.call, "idempotency_key": reply.idempotency_key});
            let record = AuditRecord::done("call.contradicted", None, detail);
            audit::record(&mut tx.db, AuditScope::of_task(&snapshot.task), record).await?;
        }
        tx.commit().await
    }
}
