//! Changes to one task that a person asks for. Each locks the task's row, so none can slip past a worker that parks.

use leasehold_base::{
    file,
    id::{Name, ReviewId, Tag, TaskId},
    json,
    payload::Payload,
    refusal::Refusal,
};
use leasehold_engine::{
    access::Principal,
    commands::{Command, Descendants, ForkRequest, LeaseAction},
    model::{review::ReviewDecision, task::Task},
};
use serde_json::Value;

use super::{descendants, history, snapshot::Snapshot, transaction::Transaction};
use crate::{
    db::error::{Error, Refusable, Result, or_refuse},
    files::{
        links::{self, Said},
        read::Reach,
    },
    identity::authenticated::Authenticated,
    limits::quotas::over_quota,
    store::Store,
};

/// Locks a task that this user can see, or returns the refusal from the calling function.
macro_rules! lock_visible {
    ($tx:ident, $by:expr, $id:expr) => {
        match $crate::tasks::snapshot::visible($tx.lock($id).await?, $by) {
            Ok(snapshot) => snapshot,
            Err(refusal) => return $tx.conclude(Err(refusal)).await,
        }
    };
}

pub(super) use lock_visible;

/// Commits even after the engine's refusal, since time alone may have changed the task.
async fn apply_and_commit(mut tx: Transaction<'_>, mut snapshot: Snapshot, command: Command<'_>) -> Refusable<Task> {
    let answer = tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?;
    let brought = match command {
        Command::DecideReview { by, decision, .. } => Some((by, json::encode(decision))),
        Command::Signal { by, payload, is_repeat: false, .. } => Some((by, json::encode(payload))),
        _ => None,
    };
    if let Some((by, payload)) = brought.filter(|_| answer.is_ok())
        && let Err(refusal) =
            links::attach(&mut tx.db, (snapshot.task.id, Said::No), Reach::User(by), &file::named_in(&payload)).await?
    {
        return tx.conclude(Err(refusal)).await;
    }
    tx.commit().await?;
    Ok(answer.map(|_| snapshot.task))
}

impl Store {
    pub async fn cancel(&self, by: &Principal, id: TaskId) -> Refusable<Task> {
        self.control(by, id, Command::Cancel { by }).await
    }

    pub async fn set_paused(&self, by: &Principal, id: TaskId, paused: bool) -> Refusable<Task> {
        self.control(by, id, Command::SetPaused { by, paused }).await
    }

    pub(crate) async fn decide_on_task(
        &self,
        by: &Principal,
        (id, review): (TaskId, ReviewId),
        decision: &ReviewDecision,
    ) -> Refusable<()> {
        let mut tx = self.core.begin("deciding a review").await?;
        let snapshot = lock_visible!(tx, by, id);
        let state = if decision.upgrade { history::state(&mut tx.db, id).await? } else { Payload::NULL };
        Ok(apply_and_commit(tx, snapshot, Command::DecideReview { by, review, decision, state: &state })
            .await?
            .map(drop))
    }

    async fn control(&self, by: &Principal, id: TaskId, command: Command<'_>) -> Refusable<Task> {
        let mut tx = self.core.begin("changing a task").await?;
        let snapshot = lock_visible!(tx, by, id);
        apply_and_commit(tx, snapshot, command).await
    }

    /// A second delivery under the same key changes nothing, even after the task has ended.
    pub async fn signal(
        &self,
        by: &Principal,
        id: TaskId,
        name: &Name,
        payload: &Value,
        key: Option<&Tag>,
    ) -> Refusable<Task> {
        let mut tx = self.core.begin("delivering a signal").await?;
        let snapshot = lock_visible!(tx, by, id);
        let earlier = sqlx::query_scalar!(
            "SELECT seq FROM signals WHERE task_id = $1 AND idempotency_key = $2",
            id.0,
            key.map(|key| &**key)
        );
        let is_repeat = key.is_some() && tx.db.run(|c| earlier.fetch_optional(c)).await?.is_some();
        apply_and_commit(tx, snapshot, Command::Signal { by, name, payload, key, is_repeat }).await
    }

    /// Gives the new task.
    pub async fn fork(&self, caller: &Authenticated, id: TaskId, request: ForkRequest) -> Refusable<Task> {
        let (mut tx, by) = (self.core.begin("forking a task").await?, &caller.principal);
        let mut snapshot = lock_visible!(tx, by, id);
        let history = &history::whole(&mut tx.db, &snapshot.task).await?;
        let below = &match snapshot.task.status.is_final() {
            true => descendants::of(&self.core, &mut tx.db, &snapshot.task).await?,
            false => Descendants::default(),
        };
        let command = Command::Fork { by, request, history, below };
        let mut made = tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?;
        if made.is_ok() {
            made = over_quota(&mut tx, caller).await?.map_or(made, Err);
        }
        self.started(by, tx.conclude(made).await?).await
    }

    /// Gives the task that undoes this one's writes. No quota stands in the way of that.
    /// `again` asks for a new one, of the writes that the last left standing.
    pub async fn compensate(&self, by: &Principal, id: TaskId, again: bool) -> Refusable<Task> {
        let mut tx = self.core.begin("starting a compensation").await?;
        let mut snapshot = lock_visible!(tx, by, id);
        let history = &history::whole(&mut tx.db, &snapshot.task).await?;
        let earlier =
            if again { super::offers::compensation_of(&self.core, &mut tx.db, &snapshot.task).await? } else { None };
        let command = Command::Compensate { by, history, again: earlier.as_ref() };
        let made = tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?;
        self.started(by, tx.conclude(made).await?).await
    }

    async fn started(&self, by: &Principal, made: Result<Option<TaskId>, Refusal>) -> Refusable<Task> {
        let new = or_refuse!(made).ok_or_else(|| Error::corrupt("the command started no task"))?;
        Ok(self.task(by, new).await?.map(|task| Task::clone(&task)))
    }
}
