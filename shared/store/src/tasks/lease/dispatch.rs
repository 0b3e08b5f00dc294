//! Commits that a write may be sent.
//!
//! A write with a standing approval, of a task with no parent, rests only on what a checkpoint is conditional on and
//! on its business key and its draws. So it is first tried from memory, as if the key were free and nothing drawn, and
//! its batch makes sure of both. Any other write, and any that misses, is checked on facts read under the task's lock.

use std::sync::Arc;

use leasehold_base::{file, id::CallId, json};
use leasehold_engine::{
    commands::{Command, DispatchNeeds, LeaseAction},
    model::{attempt::Dispatched, change::Change, history::History},
    policy::work::Work,
};

use super::{Checkpointed, Lease, Onward};
use crate::{
    db::error::{Error, Result},
    files::{
        links::{self, Said},
        read::Reach,
    },
    limits::allowances,
    tasks::{dispatch_facts, save::ExpectedVersion, snapshot::Snapshot},
};

impl Lease {
    /// The dispatches that may have been committed, and whose requests have not been started.
    pub fn take_unsent(&mut self) -> Vec<Dispatched> {
        std::mem::take(&mut self.unsent)
    }

    /// From now on the write that was dispatched may have left.
    pub fn note_sending(&mut self) {
        self.unsent.clear();
    }

    /// An earlier request of a write that is being sent again may have arrived, so that one does not count as unsent.
    fn note_dispatched(&mut self, id: CallId) {
        self.unsent.extend(self.snapshot.task.call(id).and_then(Dispatched::of).filter(|it| !it.is_resend));
    }

    /// Adds the next write's dispatch to the change, if it can. Gives nothing if the task must be read again.
    pub(super) fn go_onward(
        &mut self,
        lease_action: LeaseAction,
        mut change: Change,
        onward: Option<Onward<'_>>,
    ) -> Result<Option<Box<Change>>> {
        let Snapshot { task, catalog, .. } = &*self.snapshot;
        let next =
            || task.work(catalog).into_iter().find_map(|work| work.call().filter(|id| work == Work::Dispatch(*id)));
        if let Some(Onward { history, is_clear }) = onward.filter(|_| self.is_held() && !change.reaches_further())
            && let Some(call) = next().filter(|id| task.dispatches_alone(*id) && is_clear(&self.snapshot, *id))
        {
            let Some(dispatch) = self.dispatch_in_memory(lease_action, call, history)? else { return Ok(None) };
            change.extend(dispatch);
        }
        Ok(Some(change.into()))
    }

    /// Gives nothing if what came of it may not hold on the real facts.
    fn dispatch_in_memory(
        &mut self,
        lease_action: LeaseAction,
        call: CallId,
        history: &History,
    ) -> Result<Option<Change>> {
        let mut transition = Arc::make_mut(&mut self.snapshot).transition()?;
        let Some(facts) = &transition.prepare_dispatch(call).map(DispatchNeeds::if_nothing_is_taken) else {
            return Ok(None);
        };
        transition.apply(Command::Dispatch { call, facts, history }).map_err(Error::corrupt)?;
        let change = transition.finish(lease_action);
        self.note_dispatched(call);
        Ok(change.filter(|_| self.snapshot.task.work(&self.snapshot.catalog).contains(&Work::Send(call))))
    }

    /// Runs a write's last checks, and commits what follows. After an error, call it again.
    pub async fn dispatch(
        &mut self,
        lease_action: LeaseAction,
        call: CallId,
        history: &History,
    ) -> Result<Checkpointed> {
        let was_stale = std::mem::replace(&mut self.is_stale, true);
        if !std::mem::take(&mut self.dispatch_has_missed) && !was_stale && self.snapshot.task.dispatches_alone(call) {
            let expected = ExpectedVersion::remembered(&self.snapshot);
            if let Some(change) = self.dispatch_in_memory(lease_action, call, history)?
                && self.commit_from_memory(expected, change.into()).await?
            {
                return Ok(Checkpointed::Saved);
            }
        }
        self.dispatch_under_lock(lease_action, call, history).await
    }

    async fn dispatch_under_lock(
        &mut self,
        lease_action: LeaseAction,
        call: CallId,
        history: &History,
    ) -> Result<Checkpointed> {
        let core = self.store.core.clone();
        let mut tx = core.begin("dispatching a write").await?;
        if let Some(outcome) = self.lock(&mut tx).await? {
            return self.leave(tx, outcome).await;
        }
        let (expected, tenant) = (ExpectedVersion::locked(&self.snapshot.task), self.snapshot.task.tenant.clone());
        let mut transition = Arc::make_mut(&mut self.snapshot).transition()?;
        let (needs, mut holders) = (transition.prepare_dispatch(call), Vec::new());
        if let Some(needs) = &needs {
            let facts = &dispatch_facts::read(&mut tx.db, &tenant, needs).await?;
            holders.extend(facts.key_holders.iter().map(|holder| holder.task_id));
            transition.apply(Command::Dispatch { call, facts, history }).map_err(Error::corrupt)?;
        }
        let change = transition.finish(lease_action);
        if needs.is_some() {
            self.note_dispatched(call);
        }
        // The receipt of a key's holder may have become this call's.
        for settled in change.iter().flat_map(|change| &change.calls).filter(|_| !holders.is_empty()) {
            let named = file::named_in(&json::encode(&settled.outcome));
            links::link(&mut tx.db, (self.snapshot.task.id, Said::No), Reach::Tasks(&holders), &named).await?;
        }
        if change.as_ref().is_none_or(|change| change.draws.is_empty()) {
            for draw in needs.iter().flat_map(|needs| &needs.draws) {
                let sum = allowances::Sum::of(core.codec(), &tenant, draw);
                allowances::remove_if_empty(&mut tx.db, &sum).await?;
            }
        }
        self.commit(tx, expected, change).await
    }
}
