//! Takes a write's reply from a worker whose lease has ended, or from an app whose connection has.

use leasehold_base::id::{CallId, TaskId};
use leasehold_engine::{
    commands::{Command, LeaseAction, Transition},
    model::{attempt::LateReply, audit::AuditRecord, call::Call, status::Status, task::Task},
};

use super::{load::Depth, snapshot::Snapshot, transaction::Transaction};
use crate::{
    audit::{self, AuditScope},
    db::{column::CALL, error::Result},
    store::Store,
};

impl Store {
    /// The write that was sent under this key, with its task.
    pub async fn sent_write(&self, idempotency_key: &str) -> Result<Option<(Snapshot, Call)>> {
        let mut db = self.core.pool.session("looking for a write").await?;
        let statement = sqlx::query!("SELECT task_id, body FROM calls WHERE idempotency_key = $1", idempotency_key);
        let Some(row) = db.run(|c| statement.fetch_optional(c)).await? else { return Ok(None) };
        let snapshot = self.core.load_readable(&mut db, &mut &[row.task_id][..], Depth::Row).await?.pop();
        Ok(snapshot.zip(Some(db.codec().open(CALL, row.task_id, &row.body)?)))
    }

    /// If nobody has taken away the lease of this `epoch` yet, that ends here too, and counts against nothing.
    pub async fn offer_late_replies(&self, id: TaskId, epoch: Option<i64>, replies: &[LateReply]) -> Result<()> {
        let mut tx = self.core.begin("offering a late reply").await?;
        let Some(mut snapshot) = tx.lock(id).await? else { return tx.rollback().await };
        let is_own = snapshot.task.status == Status::Running && Some(snapshot.task.epoch) == epoch;
        let lease_action = if is_own { LeaseAction::Evict } else { LeaseAction::Outside };
        let offer = |transition: &mut Transition| {
            replies.iter().for_each(|reply| _ = transition.apply(Command::LateReply { reply }))
        };
        tx.change(&mut snapshot, lease_action, offer).await?;

        for reply in replies.iter().filter(|reply| reply.happened()) {
            note_contradiction(&mut tx, &snapshot.task, reply.to.call).await?;
        }
        tx.commit().await
    }
}

/// For a write that is now known to have happened. If a person has said otherwise, and the task has gone on, that cannot
/// be mended, only made known.
pub(super) async fn note_contradiction(tx: &mut Transaction<'_>, task: &Task, call: CallId) -> Result<()> {
    let failed = sqlx::query_scalar!(
        "SELECT body FROM calls WHERE task_id = $1 AND state = 'failed' AND idempotency_key IS NOT NULL",
        task.id.0
    );
    let failed: Vec<Call> = tx.db.codec().open_all(CALL, task.id, tx.db.run(|c| failed.fetch_all(c)).await?)?;
    let Some(key) = failed.iter().find(|it| it.id == call).and_then(Call::idempotency_key) else { return Ok(()) };
    tracing::error!(task = %task.id, %call, "a write that is on record as failed did happen");
    let detail = serde_json::json!({"call_id": call, "idempotency_key": key});
    audit::record(&mut tx.db, AuditScope::of_task(task), AuditRecord::done("call.contradicted", None, detail)).await
}
