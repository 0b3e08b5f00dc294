//! Takes a write's reply from a worker whose lease has ended, or from an app whose connection has.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{attempt::LateReply, audit::AuditRecord, call::Call, status::Status},
};

use super::{load::Depth, snapshot::Snapshot};
use crate::{
    audit::{self, AuditScope},
    db::{codec, error::Result},
    store::Store,
};

impl Store {
    /// The write that was sent under this key, with its task.
    pub async fn sent_write(&self, idempotency_key: &str) -> Result<Option<(Snapshot, Call)>> {
        let mut db = self.core.pool.session("looking for a write").await?;
        let statement = sqlx::query!("SELECT task_id, body FROM calls WHERE idempotency_key = $1", idempotency_key);
        let Some(row) = db.run(|c| statement.fetch_optional(c)).await? else { return Ok(None) };
        let snapshot = self.core.load_readable(&mut db, &mut &[row.task_id][..], Depth::Row).await?.pop();
        Ok(snapshot.zip(Some(codec::decode(&row.body)?)))
    }

    /// If nobody has taken away the lease of this `epoch` yet, that ends here too, and counts against nothing.
    pub async fn offer_late_reply(&self, id: TaskId, epoch: Option<i64>, reply: &LateReply) -> Result<()> {
        let mut tx = self.core.begin("offering a late reply").await?;
        let Some(mut snapshot) = tx.lock(id).await? else { return tx.rollback().await };
        let is_own = snapshot.task.status == Status::Running && Some(snapshot.task.epoch) == epoch;
        let lease_action = if is_own { LeaseAction::Evict } else { LeaseAction::Outside };
        let offer = Command::LateReply { reply };
        let _ = tx.change(&mut snapshot, lease_action, |transition| transition.apply(offer)).await?;

        // A person has said that it did not happen, and the task has gone on. That cannot be mended, only made known.
        let is_denied = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM calls WHERE idempotency_key = $1 AND state = 'failed') AS "exists!""#,
            reply.to.idempotency_key
        );
        if reply.happened() && tx.db.run(|c| is_denied.fetch_one(c)).await? {
            tracing::error!(task = %id, call = %reply.to.call, "a write that is on record as failed did happen");
            let detail = serde_json::json!({"call_id": reply.to.call, "idempotency_key": reply.to.idempotency_key});
            let record = AuditRecord::done("call.contradicted", None, detail);
            audit::record(&mut tx.db, AuditScope::of_task(&snapshot.task), record).await?;
        }
        tx.commit().await
    }
}
