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
    db::error::{Error, Result},
    files::{
        links::{self, Said},
        read::Reach,
    },
    identity::authenticated::Authenticated,
    limits::quotas::over_quota,
    store::Store,
};

pub(super) type Answer<T> = Result<Result<T, Refusal>>;

/// Locks a task that this user can see, or returns the refusal from the calling function.
macro_rules! lock_visible {
    ($tx:ident, $by:expr, $id:expr) => {
        match $crate::tasks::snapshot::visible($tx.lock($id).await?, $by) {
            Ok(snapshot) => snapshot,
            Err(refusal) => return $tx.rollback().await.map(|()| Err(refusal)),
        }
    };
}

pub(super) use lock_visible;

/// Commits even after the engine's refusal, since time alone may have changed the task.
async fn conclude(mut tx: Transaction<'_>, mut snapshot: Snapshot, command: Command<'_>) -> Answer<Task> {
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
    pub async fn cancel(&self, by: &Principal, id: TaskId) -> Answer<Task> {
        self.steer(by, id, Command::Cancel { by }).await
    }

    pub async fn set_paused(&self, by: &Principal, id: TaskId, paused: bool) -> Answer<Task> {
        self.steer(by, id, Command::SetPaused { by, paused }).await
    }

    pub(crate) async fn decide_on_task(
        &self,
        by: &Principal,
        (id, review): (TaskId, ReviewId),
        decision: &ReviewDecision,
    ) -> Answer<()> {
        let mut tx = self.core.begin("deciding a review").await?;
        let snapshot = lock_visible!(tx, by, id);
        let state = if decision.upgrade { history::state(&mut tx.db, id).await? } else { Payload::NULL };
        Ok(conclude(tx, snapshot, Command::DecideReview { by, review, decision, state: &state }).await?.map(drop))
    }

    async fn steer(&self, by: &Principal, id: TaskId, command: Command<'_>) -> Answer<Task> {
        let mut tx = self.core.begin("changing a task").await?;
        let snapshot = lock_visible!(tx, by, id);
        conclude(tx, snapshot, command).await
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
        conclude(tx, snapshot, Command::Signal { by, name, payload, key, is_repeat }).await
    }

    /// Gives the new task.
    pub async fn fork(&self, by: &Authenticated, id: TaskId, request: ForkRequest) -> Answer<Task> {
        self.derive(&by.principal, id, Some((by, request)), false).await
    }

    /// Gives the task that undoes this one's writes. No quota stands in the way of that.
    /// `again` asks for a new one, of the writes that the last left standing.
    pub async fn compensate(&self, by: &Principal, id: TaskId, again: bool) -> Answer<Task> {
        self.derive(by, id, None, again).await
    }

    /// Starts a fork if `fork` says by whom and how, and else a compensation.
    async fn derive(
        &self,
        by: &Principal,
        id: TaskId,
        fork: Option<(&Authenticated, ForkRequest)>,
        again: bool,
    ) -> Answer<Task> {
        let mut tx = self.core.begin("starting a linked task").await?;
        let mut snapshot = lock_visible!(tx, by, id);
        let history = history::whole(&mut tx.db, &snapshot.task).await?;
        let below = match fork.filter(|_| snapshot.task.status.is_final()) {
            Some(_) => descendants::of(&self.core, &mut tx.db, &snapshot.task).await?,
            None => Descendants::default(),
        };
        let earlier =
            if again { super::offers::compensation_of(&self.core, &mut tx.db, &snapshot.task).await? } else { None };
        let command = match fork {
            Some((_, request)) => Command::Fork { by, request, history: &history, below: &below },
            None => Command::Compensate { by, history: &history, again: earlier.as_ref() },
        };
        let mut made = tx.change(&mut snapshot, LeaseAction::Outside, |transition| transition.apply(command)).await?;
        if let (Ok(_), Some((by, _))) = (&made, fork) {
            made = over_quota(&mut tx, by).await?.map_or(made, Err);
        }
        match made {
            Ok(new) => {
                tx.commit().await?;
                let new = new.ok_or_else(|| Error::corrupt("the command started no task"))?;
                Ok(self.task(by, new).await?.map(|task| Task::clone(&task)))
            }
            Err(refusal) => tx.rollback().await.map(|()| Err(refusal)),
        }
    }
}
