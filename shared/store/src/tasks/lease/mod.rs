//! A worker's fenced right to advance one task.
//!
//! A checkpoint is first tried from memory, in a batch, on condition that nothing about the task has changed. If that
//! misses, the task is locked and read again, and the same command is applied to what is there.
//!
//! A worker holds thousands of these futures, so the rare paths, whose futures are large, are boxed.

mod dispatch;

use std::sync::Arc;

use futures::future::Either;
use leasehold_base::{id::CallId, payload::Payload};
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{
        attempt::Dispatched,
        call::Call,
        change::Change,
        history::{Detail, History, StepRecord},
        protocol::Proposal,
        status::Status,
    },
};

use super::{
    descendants, history,
    reservations::Reserved,
    save::{ChangedRows, ExpectedVersion},
    snapshot::Snapshot,
    transaction::Transaction,
};
use crate::{
    db::error::{Error, Result},
    store::Store,
};

#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpointed {
    Saved,
    /// An earlier try had committed, though its reply was lost.
    AlreadySaved,
    /// Nothing was written.
    LeaseLost,
}

/// What it takes to dispatch a write in the commit that makes it ready.
#[derive(Clone, Copy)]
pub struct Onward<'a> {
    pub history: &'a History,
    /// Whether this worker could send it at once.
    pub is_clear: &'a (dyn Fn(&Snapshot, CallId) -> bool + Sync),
}

pub struct Lease {
    store: Store,
    /// Shared with the requests under way, and copied only if one of them outlives a change.
    snapshot: Arc<Snapshot>,
    /// Read when first needed.
    history: Option<Arc<History>>,
    /// Committed, and added to `history` once whoever applied it has let go of that, which saves a copy.
    new_steps: Vec<StepRecord>,
    epoch: i64,
    /// The number of the last checkpoint that is known to have committed.
    checkpoint: i64,
    /// `snapshot` may hold a change that is not in the database, or lack one that is.
    is_stale: bool,
    /// The pool's count of broken connections when the lease began.
    breaks: u64,
    /// The dispatches that may have been committed, until a write's request is started.
    unsent: Vec<Dispatched>,
    /// A dispatch from memory has missed, so the next is not tried that way.
    dispatch_has_missed: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Self { store, snapshot, history, new_steps, breaks, .. } = self;
        if let Some(mut history) = history.take().filter(|_| !snapshot.task.status.is_final()) {
            add_steps(Arc::make_mut(&mut history), new_steps);
            store.core.histories.keep(snapshot.task.id, history, *breaks);
        }
    }
}

/// A step that would leave a gap is dropped, and read with the others.
fn add_steps(history: &mut History, steps: &mut Vec<StepRecord>) {
    for step in steps.drain(..) {
        if step.step == history.last_step() + 1 {
            history.add_step(step);
        }
    }
}

impl Lease {
    pub(crate) fn new(store: Store, snapshot: Snapshot) -> Self {
        let (epoch, checkpoint) = (snapshot.task.epoch, snapshot.task.checkpoint);
        Self {
            breaks: store.core.pool.breaks(),
            store,
            snapshot: snapshot.into(),
            history: None,
            new_steps: Vec::new(),
            epoch,
            checkpoint,
            is_stale: false,
            unsent: Vec::new(),
            dispatch_has_missed: false,
        }
    }

    /// The task as last committed. After an error it is not to be relied on until a later try has succeeded.
    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    pub fn epoch(&self) -> i64 {
        self.epoch
    }

    pub fn is_held(&self) -> bool {
        self.snapshot.task.status == Status::Running && self.snapshot.task.epoch == self.epoch
    }

    /// Makes the next checkpoint read the task again.
    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// About how much memory the task takes, or will once its history has been read.
    pub fn bytes(&self) -> usize {
        self.snapshot.task.bytes() + self.history.as_ref().map_or(self.snapshot.stored_bytes, |history| history.bytes())
    }

    /// Up to date, and with at least this detail. Only what this process does not have yet is read.
    pub async fn history(&mut self, detail: Detail) -> Result<Arc<History>> {
        let (core, task) = (&self.store.core, &self.snapshot.task);
        let known = self.history.take().or_else(|| core.histories.take(task.id, self.breaks));
        let known = known.filter(|known| known.detail() >= detail);
        // A fork inherits writes even when it starts at the first step.
        let lacks_inherited = known.is_none() && task.spec.origin.is_some();
        let mut shared = known.unwrap_or_else(|| History::new(detail).into());
        let history = Arc::make_mut(&mut shared);
        match history.last_step() + self.new_steps.len() as u32 == task.step && !lacks_inherited {
            true => add_steps(history, &mut self.new_steps),
            false => self.new_steps.clear(),
        }
        if history.last_step() < task.step || lacks_inherited {
            let read =
                async { history::catch_up(&mut core.pool.session("reading a history").await?, task, history).await };
            Box::pin(read).await?;
        }
        history.add_calls(&task.calls);
        Ok(self.history.insert(shared).clone())
    }

    /// Like [`Self::history`]. Below a fork, it also holds the inherited writes that these proposals would repeat.
    pub async fn history_for(&mut self, detail: Detail, proposals: &[Proposal]) -> Result<Arc<History>> {
        let mut history = self.history(detail).await?;
        let Some(fork) = self.snapshot.task.spec.inherits_from.filter(|_| !proposals.is_empty()) else {
            return Ok(history);
        };
        let (pool, tools) =
            (&self.store.core.pool, self.snapshot.catalog.known_tools(proposals.iter().map(|it| &*it.tool)));
        let read = async {
            descendants::inherited_writes(&mut pool.session("reading a fork's writes").await?, fork, &tools).await
        };
        let is_proposed = |call: &Call| proposals.iter().any(|it| call.asks_for(&it.tool, &Payload::of(&it.arguments)));
        let inherited = Box::pin(read).await?.into_iter().filter(is_proposed).collect();
        self.history = None;
        Arc::make_mut(&mut history).inherited = inherited;
        Ok(self.history.insert(history).clone())
    }

    /// Applies a command and commits what follows. After an error, call it again with the same command.
    pub fn checkpoint(
        &mut self,
        lease_action: LeaseAction,
        command: Command<'_>,
    ) -> impl Future<Output = Result<Checkpointed>> {
        self.checkpoint_onward(lease_action, command, None)
    }

    /// With `onward`, the same commit may also dispatch the write whose turn the command brings.
    pub async fn checkpoint_onward(
        &mut self,
        lease_action: LeaseAction,
        command: Command<'_>,
        onward: Option<Onward<'_>>,
    ) -> Result<Checkpointed> {
        if !std::mem::replace(&mut self.is_stale, true) {
            let expected = ExpectedVersion::remembered(&self.snapshot);
            let Some(change) = self.apply(lease_action, command)? else { return Ok(self.committed(None)) };
            if let Some(change) = self.go_onward(lease_action, change, onward)?
                && self.commit_from_memory(expected, change).await?
            {
                return Ok(Checkpointed::Saved);
            }
        }
        Box::pin(self.checkpoint_under_lock(lease_action, command)).await
    }

    /// Says false if the change needs the task's lock, or if anything that it rests on is not as remembered.
    async fn commit_from_memory(&mut self, expected: ExpectedVersion, change: Box<Change>) -> Result<bool> {
        let Self { store, snapshot, unsent, .. } = &*self;
        let expected = expected.until(unsent.last().and_then(|it| snapshot.task.dispatch_expires_at(it.call)));
        let saving = {
            let Some(reserved) = Reserved::by(store.core.codec(), snapshot, &change) else { return Ok(false) };
            let rows = ChangedRows::new(&store.core, snapshot, expected, &change);
            match reserved.is_empty() {
                true => Either::Left(store.checkpoints.run(rows)),
                false => Either::Right(store.reservations.run((rows, reserved.into()))),
            }
        };
        let step = change.step;
        let is_saved = saving.await?;
        if is_saved {
            let _ = self.committed(step);
        } else {
            self.dispatch_has_missed = !self.unsent.is_empty();
        }
        Ok(is_saved)
    }

    fn apply(&mut self, lease_action: LeaseAction, command: Command<'_>) -> Result<Option<Change>> {
        let mut transition = Arc::make_mut(&mut self.snapshot).transition()?;
        transition.apply(command).map_err(Error::corrupt)?;
        Ok(transition.finish(lease_action))
    }

    async fn checkpoint_under_lock(&mut self, lease_action: LeaseAction, command: Command<'_>) -> Result<Checkpointed> {
        let core = self.store.core.clone();
        let mut tx = core.begin("saving a checkpoint").await?;
        if let Some(outcome) = self.lock(&mut tx).await? {
            return self.leave(tx, outcome).await;
        }
        let expected = ExpectedVersion::locked(&self.snapshot.task);
        let change = self.apply(lease_action, command)?;
        self.commit(tx, expected, change).await
    }

    /// Reads the task again under its lock. Gives an outcome if there is nothing more to write.
    async fn lock(&mut self, tx: &mut Transaction<'_>) -> Result<Option<Checkpointed>> {
        let Some(snapshot) = tx.lock(self.snapshot.task.id).await? else { return Ok(Some(Checkpointed::LeaseLost)) };
        self.snapshot = snapshot.into();
        let task = &self.snapshot.task;
        // Only this lease raises the checkpoint's number until the next lease starts, two epochs on.
        if task.checkpoint > self.checkpoint && task.epoch <= self.epoch + 1 {
            return Ok(Some(Checkpointed::AlreadySaved));
        }
        Ok((task.epoch != self.epoch).then_some(Checkpointed::LeaseLost))
    }

    async fn leave(&mut self, tx: Transaction<'_>, outcome: Checkpointed) -> Result<Checkpointed> {
        tx.rollback().await?;
        if outcome == Checkpointed::AlreadySaved {
            self.checkpoint = self.snapshot.task.checkpoint;
        }
        Ok(outcome)
    }

    async fn commit(
        &mut self,
        mut tx: Transaction<'_>,
        expected: ExpectedVersion,
        mut change: Option<Change>,
    ) -> Result<Checkpointed> {
        tx.save(Arc::make_mut(&mut self.snapshot), expected, change.as_mut()).await?;
        tx.commit().await?;
        Ok(self.committed(change.and_then(|change| change.step)))
    }

    fn committed(&mut self, step: Option<StepRecord>) -> Checkpointed {
        (self.checkpoint, self.is_stale) = (self.snapshot.task.checkpoint, false);
        self.new_steps.extend(step);
        let task = &self.snapshot.task;
        self.unsent.retain(|it| task.call(it.call).and_then(Dispatched::of).as_ref() == Some(it));
        Checkpointed::Saved
    }
}
