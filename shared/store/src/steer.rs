//! Changes to one task that a person asks for. Each locks the task's row, so none can slip past a worker that parks.

use leasehold_domain::{
    access::Principal,
    audit::Deed,
    engine::{Descendants, Hold, Transition},
    history::History,
    id::{Name, ReviewId, Tag, TaskId},
    json,
    refusal::Refusal,
    review::{Review, ReviewDecision},
    task::Task,
};
use serde_json::Value;

use crate::{
    Authenticated, Filing, Result, Snapshot, Store, audit, descendants, error::decode_all, load, submit::over_quota,
    transaction::Transaction,
};

type Answer<T> = Result<Result<T, Refusal>>;

/// Locks a task that this user can see, or returns the refusal from the calling function.
macro_rules! lock_visible {
    ($tx:ident, $by:expr, $id:expr) => {
        match visible($tx.lock($id).await?, $by) {
            Ok(snapshot) => snapshot,
            Err(refusal) => return $tx.rollback().await.map(|()| Err(refusal)),
        }
    };
}

fn visible(snapshot: Option<Snapshot>, by: &Principal) -> Result<Snapshot, Refusal> {
    let snapshot = snapshot.ok_or_else(|| Refusal::not_found("task"))?;
    by.may_know("task", &snapshot.task.tenant, &snapshot.task.owner).map(|()| snapshot)
}

/// Commits even after a refusal, since time alone may have changed the task.
async fn conclude<T>(
    mut tx: Transaction<'_>,
    mut snapshot: Snapshot,
    apply: impl FnOnce(&mut Transition) -> Result<T, Refusal>,
) -> Answer<(T, Task)> {
    let answer = tx.change(&mut snapshot, Hold::Outside, apply).await?;
    tx.commit().await?;
    Ok(answer.map(|answer| (answer, snapshot.task)))
}

impl Store {
    pub async fn cancel(&self, by: &Principal, id: TaskId) -> Answer<Task> {
        self.steer(by, id, |task| task.cancel(by)).await
    }

    pub async fn set_paused(&self, by: &Principal, id: TaskId, paused: bool) -> Answer<Task> {
        self.steer(by, id, |task| task.set_paused(by, paused)).await
    }

    pub(crate) async fn decide_on_task(
        &self,
        by: &Principal,
        (id, review): (TaskId, ReviewId),
        decision: &ReviewDecision,
    ) -> Answer<()> {
        let mut tx = self.core.begin("deciding a review").await?;
        let snapshot = lock_visible!(tx, by, id);
        let state = if decision.upgrade { load::state(&mut tx.db, id).await? } else { Value::Null };
        Ok(conclude(tx, snapshot, |task| task.decide_review(by, review, decision, &state)).await?.map(drop))
    }

    async fn steer(
        &self,
        by: &Principal,
        id: TaskId,
        apply: impl FnOnce(&mut Transition) -> Result<(), Refusal>,
    ) -> Answer<Task> {
        let mut tx = self.core.begin("changing a task").await?;
        let snapshot = lock_visible!(tx, by, id);
        Ok(conclude(tx, snapshot, apply).await?.map(|((), task)| task))
    }

    /// A second delivery under the same key changes nothing, even after the task has ended.
    pub async fn signal(
        &self,
        by: &Principal,
        id: TaskId,
        name: &Name,
        payload: &Value,
        key: Option<&Tag>,
    ) -> Answer<Task> {
        let mut tx = self.core.begin("delivering a signal").await?;
        let snapshot = lock_visible!(tx, by, id);
        let earlier = sqlx::query_scalar!(
            "SELECT seq FROM signals WHERE task_id = $1 AND idempotency_key = $2",
            id.0,
            key.map(|key| &**key)
        );
        let is_repeat = key.is_some() && tx.db.run(|c| earlier.fetch_optional(c)).await?.is_some();
        let apply = |task: &mut Transition| match is_repeat {
            true => by.may_steer(&task.task().tenant, &task.task().owner),
            false => task.signal(by, name, payload, key),
        };
        Ok(conclude(tx, snapshot, apply).await?.map(|((), task)| task))
    }

    /// Gives the new task.
    pub async fn fork(&self, by: &Authenticated, id: TaskId, step: Option<u32>) -> Answer<Task> {
        self.derive(&by.principal, id, Some(by), |task, history, below| task.fork(&by.principal, step, history, below))
            .await
    }

    /// Gives the task that undoes this one's writes. No quota stands in the way of that.
    pub async fn compensate(&self, by: &Principal, id: TaskId) -> Answer<Task> {
        self.derive(by, id, None, |task, history, _| task.compensate(by, history)).await
    }

    async fn derive(
        &self,
        by: &Principal,
        id: TaskId,
        forked_by: Option<&Authenticated>,
        apply: impl FnOnce(&mut Transition, &History, &Descendants) -> Result<TaskId, Refusal>,
    ) -> Answer<Task> {
        let mut tx = self.core.begin("starting a linked task").await?;
        let mut snapshot = lock_visible!(tx, by, id);
        let history = load::history(&mut tx.db, &snapshot.task).await?;
        let below = match forked_by.filter(|_| snapshot.task.status.is_final()) {
            Some(_) => descendants::of(&mut tx, &snapshot.task).await?,
            None => Descendants::default(),
        };
        let mut made = tx.change(&mut snapshot, Hold::Outside, |task| apply(task, &history, &below)).await?;
        if let (Ok(_), Some(by)) = (&made, forked_by) {
            made = over_quota(&mut tx, by).await?.map_or(made, Err);
        }
        match made {
            Ok(new) => {
                tx.commit().await?;
                self.task(by, new).await
            }
            Err(refusal) => tx.rollback().await.map(|()| Err(refusal)),
        }
    }

    /// Its business keys stay taken, without their receipts.
    pub async fn erase(&self, by: &Principal, id: TaskId) -> Answer<()> {
        let mut tx = self.core.begin("erasing a task").await?;
        let mut snapshot = lock_visible!(tx, by, id);
        let history = load::history(&mut tx.db, &snapshot.task).await?;
        // First, since their locks are what guards the reviews of undelivered events.
        tx.db.run(|c| sqlx::query!("DELETE FROM deliveries WHERE task_id = $1", id.0).execute(c)).await?;
        let reviews = sqlx::query_scalar!("SELECT body FROM reviews WHERE task_id = $1", id.0);
        let reviews: Vec<Review> = decode_all(tx.db.run(|c| reviews.fetch_all(c)).await?)?;
        let parent = sqlx::query_scalar!(
            "SELECT id FROM tasks WHERE id = $1 AND finished_at IS NULL",
            snapshot.task.parent.map(|id| id.0)
        );
        let has_live_parent = tx.db.run(|c| parent.fetch_optional(c)).await?.is_some();
        let erase = |task: &mut Transition| task.erase(by, has_live_parent, &history, &reviews);
        if let Err(refusal) = tx.change(&mut snapshot, Hold::Outside, erase).await? {
            return tx.rollback().await.map(|()| Err(refusal));
        }
        let task = &snapshot.task;
        let erase = sqlx::query!(
            r#"WITH no_steps AS (DELETE FROM steps WHERE task_id = $1),
                no_signals AS (DELETE FROM signals WHERE task_id = $1),
                bare_events AS (UPDATE events SET data = '{}' WHERE task_id = $1),
                bare_keys AS (
                    UPDATE business_keys SET outcome = '{' || substring(outcome FROM '"status":"[a-z]+"') || '}'
                    WHERE task_id = $1 AND outcome IS NOT NULL
                )
            UPDATE briefs SET body = $2, labels = NULL WHERE task_id = $1"#,
            id.0,
            json::encode(&task.brief)
        );
        tx.db.run(|c| erase.execute(c)).await?;
        let deed = Deed::done("task.erased", Some(by.actor_in(&task.tenant)), serde_json::json!({}));
        audit::record(&mut tx.db, Filing::of_task(task), deed).await?;
        tx.commit().await.map(Ok)
    }
}
