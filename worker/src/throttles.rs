//! The slots of fleet-wide throttles that one lease holds.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::TaskId;
use leasehold_definitions::pacing::Throttle;
use leasehold_engine::{model::reason::Delay, policy::work::Work};
use leasehold_store::{Admission, Lease, Result, Store};
use uuid::Uuid;

use crate::{retry::retry, worker::Worker};

/// A throttle's name, with the work that uses the slot; none for one that the task holds as a whole.
type Slot = (String, Option<Work>);

#[derive(Clone)]
pub(crate) struct Slots {
    store: Store,
    lease_length: Duration,
    task: TaskId,
    epoch: i64,
    held: Arc<Mutex<Vec<Slot>>>,
    /// The throttles that have turned it away.
    refused: Arc<Mutex<Vec<String>>>,
}

impl Slots {
    pub fn new(worker: &Worker, lease: &Lease) -> Self {
        let (store, lease_length) = (worker.store.clone(), worker.settings.lease);
        Self {
            store,
            lease_length,
            task: lease.snapshot().task.id,
            epoch: lease.epoch(),
            held: Arc::default(),
            refused: Arc::default(),
        }
    }

    /// Returns when the work may start, or at once with the delay that it must park for.
    pub async fn take(&self, work: Option<Work>, throttle: &Throttle) -> Result<Option<Delay>> {
        // Noted before asking, since the work may be aborted between the commit and its reply.
        let slot = (throttle.name.clone(), work);
        self.held().extend(throttle.slots.map(|_| slot.clone()));
        match retry!(
            self.lease_length,
            Box::pin(self.store.ask_throttle(throttle, self.holder(work), self.task, self.epoch))
        )? {
            Admission::After(pause) => {
                tokio::time::sleep(pause).await;
                Ok(None)
            }
            Admission::Later(delay) => {
                self.held().retain(|held| *held != slot);
                self.refused().push(slot.0);
                Ok(Some(delay))
            }
        }
    }

    /// Frees the slots of work that has ended. A write keeps the slot of its dispatch while it is being sent.
    pub async fn free_unless(&self, wanted: &[Work]) -> Result<()> {
        let is_wanted = |work: Work| {
            wanted.contains(&work) || matches!(work, Work::Dispatch(call) if wanted.contains(&Work::Send(call)))
        };
        let ended: Vec<_> = self.held().extract_if(.., |(_, work)| work.is_some_and(|work| !is_wanted(work))).collect();
        for (name, work) in ended {
            retry!(self.lease_length, self.free(&name, work))?;
        }
        Ok(())
    }

    /// The lease has ended, and its slots with it. This only wakes the next in line sooner than a reaper would.
    /// That may be this very task, if there was room again before it had parked.
    pub async fn free_all(&self) {
        let (held, mut refused) = (std::mem::take(&mut *self.held()), std::mem::take(&mut *self.refused()));
        refused.sort();
        refused.dedup();
        for (name, work) in held.into_iter().chain(refused.into_iter().map(|name| (name, None))) {
            if let Err(error) = self.free(&name, work).await {
                tracing::debug!("{error}");
            }
        }
    }

    /// Boxed, as is taking one, so that a task without throttles carries no room for it.
    async fn free(&self, throttle: &str, work: Option<Work>) -> Result<()> {
        Box::pin(self.store.free_slot(throttle, self.holder(work), self.epoch)).await
    }

    fn holder(&self, work: Option<Work>) -> Uuid {
        work.and_then(Work::call).map_or(self.task.0, |call| call.0)
    }

    fn refused(&self) -> MutexGuard<'_, Vec<String>> {
        self.refused.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn held(&self) -> MutexGuard<'_, Vec<Slot>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
