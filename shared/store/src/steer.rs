//! Changes to one task that a person asks for. Each locks the task's row, so none can slip past a worker that parks.

use leasehold_domain::{
    access::Principal,
    engine::{Hold, Transition},
    history::History,
    id::{Name, ReviewId, Tag, TaskId},
    refusal::Refusal,
    review::{Review, Ruling},
    task::Task,
};
use serde_json::Value;

use crate::{Result, Snapshot, Store, load, transaction::Transaction};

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
    by.may_see("task", &snapshot.task.tenant, &snapshot.task.owner).map(|()| snapshot)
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
    pub async fn fork(&self, by: &Principal, id: TaskId, step: Option<u32>) -> Answer<Task> {
        self.derive(by, id, |task, history| task.fork(by, step, history)).await
    }

    /// Gives the task that undoes this one's writes.
    pub async fn compensate(&self, by: &Principal, id: TaskId) -> Answer<Task> {
        self.derive(by, id, |task, history| task.compensate(by, history)).await
    }

    async fn derive(
        &self,
        by: &Principal,
        id: TaskId,
        apply: impl FnOnce(&mut Transition, &History) -> Result<TaskId, Refusal>,
    ) -> Answer<Task> {
        let mut tx = self.core.begin("starting a linked task").await?;
        let snapshot = lock_visible!(tx, by, id);
        let history = load::history(&mut tx.db, &snapshot.task).await?;
        match conclude(tx, snapshot, |task| apply(task, &history)).await? {
            Ok((new, _)) => self.task(by, new).await,
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// Gives the review as decided. Its task is requeued in the same commit.
    pub async fn decide(&self, by: &Principal, id: ReviewId, ruling: &Ruling) -> Answer<Review> {
        let decided = match self.review(by, id).await? {
            Ok(review) => self.steer(by, review.task_id, |task| task.rule(by, id, ruling)).await?,
            Err(refusal) => Err(refusal),
        };
        match decided {
            Ok(_) => self.review(by, id).await,
            Err(refusal) => Ok(Err(refusal)),
        }
    }
}
