//! Keeps each person's feedback on a task.

use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_engine::{access::Principal, model::audit::AuditRecord};
use leasehold_wire::feedback::{Feedback, NewFeedback};

use super::queries::TaskHead;
use crate::{
    audit::{self, AuditScope},
    db::{
        codec::parse,
        column::NOTE,
        error::{Refusable, Result},
    },
    store::Store,
};

impl Store {
    /// From its owner or a reviewer. It replaces what they gave before.
    pub async fn give_feedback(&self, by: &Principal, id: TaskId, new: NewFeedback) -> Refusable<Feedback> {
        // The release before would not erase it with its task.
        if self.catalog().await?.keeps_format_1 {
            return Ok(Err(Refusal::not_finalized("feedback")));
        }
        // Under its lock, so that no note slips in behind an erasure.
        let mut tx = self.core.begin("storing feedback").await?;
        let task = tx.lock(id).await?.ok_or_else(|| Refusal::not_found("task")).map(|it| it.task).and_then(|task| {
            by.may_give_feedback(&task.tenant, &task.owner)?;
            task.check_not_erased().and_then(|()| new.check()).map(|()| task)
        });
        let task = match task {
            Ok(task) => task,
            Err(refusal) => return tx.conclude(Err(refusal)).await,
        };
        let store = sqlx::query_scalar!(
            "INSERT INTO feedback VALUES ($1, $2, now(), $3, $4)
             ON CONFLICT (task_id, user_name) DO UPDATE SET at = now(), score = $3, note = $4 RETURNING at",
            id.0,
            &*by.user,
            new.score,
            new.note.as_ref().map(|note| self.core.codec().seal(NOTE, id, note))
        );
        let at = tx.db.run(|c| store.fetch_one(c)).await?;
        let record = AuditRecord::done(
            "task.feedback",
            Some(by.actor_in(&task.tenant)),
            serde_json::json!({"score": new.score}),
        );
        audit::record(&mut tx.db, AuditScope::of_task(&task), record).await?;
        tx.commit().await.map(|()| Ok(Feedback { user: by.user.clone(), score: new.score, note: new.note, at }))
    }

    pub async fn feedback(&self, task: &TaskHead) -> Result<Vec<Feedback>> {
        let read = sqlx::query!(
            "SELECT user_name, score, note, at FROM feedback WHERE task_id = $1 ORDER BY at LIMIT 1000",
            task.id.0
        );
        let rows = self.core.pool.session("reading feedback").await?.run(|c| read.fetch_all(c)).await?;
        rows.into_iter()
            .map(|row| {
                let note = row.note.as_deref().map(|note| self.core.codec().open(NOTE, task.id, note)).transpose()?;
                Ok(Feedback { user: parse(&row.user_name)?, score: row.score, note, at: row.at })
            })
            .collect()
    }
}
