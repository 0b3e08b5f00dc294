//! The step loop: advances one task for as long as this worker holds its lease.
//!
//! The task's state says what work there is. The loop starts that work, waits for any of it to end, commits what
//! follows, and looks again. It acts only on what has been committed.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use leasehold_base::{queue::Queue, time::Span};
use leasehold_definitions::agent::Agent;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::{
        attempt::Dispatched,
        call::Call,
        history::{Detail, History},
        protocol::{Action, Proposal},
    },
    policy::{detail, throttles::of_task, work::Work},
};
use leasehold_store::{Checkpointed, Error, Lease, Onward, Snapshot};
use leasehold_telemetry::metrics;
use tokio::{
    sync::OwnedSemaphorePermit,
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep},
};
use tracing::Instrument;

use crate::{
    apps::affinity::{self, Affinity},
    heartbeat::LeaseWatch,
    late_reply::{self, SentWrite},
    memory::Held,
    observe,
    perform::{clears_at_once, perform},
    retry::retry,
    throttles::Slots,
    work_item::{WorkItem, WorkResult},
    worker::Worker,
};

pub(crate) struct Run {
    worker: Arc<Worker>,
    lease: Lease,
    watch: LeaseWatch,
    slots: Slots,
    affinity: Affinity,
    /// Dropping the set aborts every request.
    items: JoinSet<Done>,
    under_way: HashMap<Work, AbortHandle>,
    /// A write that has ended, until that is known to be committed.
    uncommitted: Option<Box<Done>>,
    memory: Held,
    slice_ends: Instant,
    has_decided: bool,
    /// How often the task had been steered when it was last looked at.
    steers: u32,
}

struct Done {
    work: Work,
    result: WorkResult,
    write: Option<SentWrite>,
    _room: Mutex<Vec<OwnedSemaphorePermit>>,
}

/// Why a task was left to the reaper.
#[derive(Debug, thiserror::Error)]
enum Abandoned {
    #[error("the lease was lost")]
    LeaseLost,
    #[error("the lease could not be renewed in time")]
    Lapsed,
    #[error(transparent)]
    Store(#[from] Error),
    #[error(transparent)]
    Panic(#[from] tokio::task::JoinError),
}

impl Run {
    pub fn new(worker: Arc<Worker>, lease: Lease) -> Self {
        let (watch, slots) = (worker.leases.watch(&lease), Slots::new(&worker, &lease));
        let slice_ends = Instant::now() + worker.settings.slice;
        Self {
            memory: worker.memory.hold(lease.bytes()),
            uncommitted: None,
            worker,
            lease,
            watch,
            slots,
            affinity: Affinity::default(),
            items: JoinSet::new(),
            under_way: HashMap::new(),
            slice_ends,
            has_decided: false,
            steers: 0,
        }
    }

    pub async fn until_lease_ends(&mut self) {
        let span = observe::lease(&self.lease.snapshot().task, &self.worker.settings.name);
        let watch = self.watch.clone();
        let run = async {
            let ended = tokio::select! {
                biased;
                () = watch.lapsed() => Err(Abandoned::Lapsed),
                ended = self.advance() => ended,
            };
            // An offer would end the lease without counting it, and a commit that is refused each time would never stop.
            let is_refused = matches!(&ended, Err(Abandoned::Store(error)) if !error.is_outage());
            let unsent = if is_refused { Vec::new() } else { self.lease.take_unsent() };
            if let Err(why) = &ended {
                tracing::warn!("stopped working on a task: {why}");
            }
            if ended.is_err() || !unsent.is_empty() {
                Box::pin(self.see_write_through(unsent)).await;
            }
            self.items.shutdown().await;
            if ended.is_ok() {
                self.slots.free_all().await;
            }
        };
        run.instrument(span).await;
    }

    /// A write's reply is evidence about it whoever holds the lease, so only the other requests are dropped.
    async fn see_write_through(&mut self, unsent: Vec<Dispatched>) {
        self.under_way.extract_if(|work, _| !matches!(work, Work::Send(_))).for_each(|(_, item)| item.abort());
        let mut writes: Vec<_> = self.uncommitted.take().map(|done| *done).into_iter().collect();
        while let Some(ended) = self.items.join_next().await {
            writes.extend(ended);
        }
        let ended = writes.into_iter().filter_map(|done| Some((done.write?, done.result))).collect();
        late_reply::offer(&self.worker.store, &self.lease, ended, unsent).await;
    }

    async fn advance(&mut self) -> Result<(), Abandoned> {
        self.begin().await?;
        while self.lease.is_held() {
            self.follow_state().await?;
            if self.under_way.is_empty() {
                // What is left is for another worker.
                self.checkpoint_with(LeaseAction::Release, Command::Tick, None).await?;
                continue;
            }
            match self.next_result().await? {
                Some(done) if done.write.is_some() => {
                    let (work, result) = (done.work, done.result.clone());
                    self.uncommitted = Some(done.into());
                    self.commit(work, &result).await?;
                    self.uncommitted.take().and_then(|done| done.write).iter().for_each(SentWrite::acknowledge);
                }
                Some(done) => self.commit(done.work, &done.result).await?,
                None => self.refresh().await?,
            }
        }
        Ok(())
    }

    /// A task under a concurrency key or a tenant's quota takes its slots before anything starts.
    async fn begin(&mut self) -> Result<(), Abandoned> {
        let snapshot = self.lease.snapshot();
        let task = &snapshot.task;
        let agent = snapshot
            .catalog
            .agent_at(&task.agent, task.agent_version)
            .filter(|_| task.progress.outcome.ending.is_none());
        for throttle in agent.map(|agent| of_task(task, agent, snapshot.max_running)).unwrap_or_default() {
            if let Some(delay) = self.slots.take(None, &throttle).await? {
                return self.checkpoint(Command::Throttled { call: None, delay: &delay }).await;
            }
        }
        let task = &self.lease.snapshot().task;
        if task.step == 0 && task.spec.concurrency_key.is_some() {
            retry!(self.worker.settings.lease, Box::pin(self.worker.store.note_start(task.id)))?;
        }
        self.checkpoint(Command::Tick).await
    }

    fn agent(&self) -> &Agent {
        self.lease.snapshot().agent()
    }

    /// Work for an app needs its connection, and any other a worker of the agent's queue.
    fn can_do(&self, work: Work) -> bool {
        let Snapshot { task, catalog, .. } = &**self.lease.snapshot();
        match task.queue_for(work, self.agent(), catalog) {
            // A write whose dispatch has committed is sent in any case, or its outcome would be unknown for nothing.
            _ if matches!(work, Work::Send(_)) => true,
            _ if self.worker.draining.is_cancelled() && !matches!(work, Work::Read(_)) => false,
            Queue::Named(queue) => self.worker.settings.queues.contains(&queue),
            queue => !affinity::candidates(&self.worker.apps, task, &queue).is_empty(),
        }
    }

    /// Drops the requests that are no longer wanted, and starts those that are.
    async fn follow_state(&mut self) -> Result<(), Abandoned> {
        let snapshot = self.lease.snapshot();
        let wanted = snapshot.task.work(&snapshot.catalog);
        // A model's decision would be dropped. The user's own code may be in the middle of a step, which it gets to end.
        let is_steered = std::mem::replace(&mut self.steers, snapshot.task.progress.talk.steers) != self.steers;
        let is_overtaken = is_steered && self.agent().planner.model.is_some();
        self.under_way
            .extract_if(|work, _| !wanted.contains(work) || (is_overtaken && work.call().is_none()))
            .for_each(|(_, item)| item.abort());
        self.slots.free_unless(&wanted).await?;
        let is_being_cleared = self.under_way.keys().any(|work| matches!(work, Work::Dispatch(_)));
        if !is_being_cleared && !wanted.iter().any(|work| matches!(work, Work::Send(_))) {
            self.affinity.keep_for_write(None);
        }
        for work in wanted {
            if !self.under_way.contains_key(&work) && self.can_do(work) {
                let history = if matches!(work, Work::AskPlanner(_)) {
                    let detail = detail::to_plan(self.agent());
                    Some(retry!(self.worker.settings.lease, self.lease.history(detail))?)
                } else {
                    None
                };
                let (worker, snapshot) = (self.worker.clone(), self.lease.snapshot().clone());
                let (watch, slots, room) = (self.watch.clone(), self.slots.clone(), Default::default());
                let (affinity, (app_slot, wasted)) = (self.affinity.clone(), Default::default());
                let mut item = WorkItem { worker, snapshot, watch, slots, affinity, app_slot, room, wasted };
                if let Work::Send(call) = work {
                    self.lease.note_sending();
                    let mut writes_end = self.worker.writes_end();
                    *writes_end = writes_end.max(Instant::now() + item.call(call).1.timeout.get());
                }
                let item = async move {
                    let (result, _room) = (perform(&item, work, history).await, std::mem::take(&mut item.room));
                    // The item is not kept, or the next checkpoint would have to copy the task.
                    let dispatched = if let Work::Send(call) = work { Dispatched::of(item.call(call).0) } else { None };
                    let write = dispatched.map(|dispatched| SentWrite { dispatched, app_slot: item.app_slot.take() });
                    Done { work, result, write, _room }
                };
                self.under_way.insert(work, self.items.spawn(item.in_current_span()));
            }
        }
        self.memory = self.worker.memory.hold(self.lease.bytes());
        Ok(())
    }

    /// Gives nothing when it is the task itself that needs another look: a timer, a cancel, a handover.
    async fn next_result(&mut self) -> Result<Option<Done>, Abandoned> {
        let snapshot = self.lease.snapshot();
        let timer = snapshot.task.next_timer().map_or(Duration::MAX, |at| Span::between(snapshot.now(), at).get());
        let external_version = snapshot.task.external_version;
        let outlasts_drain = self.outlasts_drain();
        while !self.under_way.is_empty() {
            tokio::select! {
                biased;
                Some(ended) = self.items.join_next_with_id() => match ended {
                    Ok((id, done)) if self.under_way.get(&done.work).is_some_and(|item| item.id() == id) => {
                        self.under_way.remove(&done.work);
                        return Ok(Some(done));
                    }
                    Err(panic) if panic.is_panic() => return Err(panic.into()),
                    _ => {}
                },
                () = self.watch.news_since(external_version) => break,
                () = sleep(timer) => break,
                () = self.worker.drained.cancelled(), if !outlasts_drain => break,
            }
        }
        Ok(None)
    }

    async fn commit(&mut self, work: Work, result: &WorkResult) -> Result<(), Abandoned> {
        match (work, result) {
            (Work::AskPlanner(step), WorkResult::Decided(decision)) => {
                let proposals = if let Action::CallTools { calls } = &decision.action { &calls[..] } else { &[] };
                let detail = detail::to_take(&decision.action, self.agent());
                let history = retry!(self.worker.settings.lease, self.lease.history_for(detail, proposals))?;
                self.has_decided = true;
                let command = Command::Decided { step, decision, history: &history };
                self.checkpoint_with(self.lease_action(), command, Some(&*history).filter(|_| !proposals.is_empty()))
                    .await
            }
            (Work::AskPlanner(step), WorkResult::PlannerFailed(fault, usage)) => {
                self.checkpoint(Command::PlannerFailed { step, fault, usage: *usage }).await
            }
            (Work::Dispatch(call), WorkResult::Cleared) if !self.worker.draining.is_cancelled() => {
                let revised = self.lease.snapshot().task.call(call).filter(|call| call.revised_by.is_some());
                let revised = revised.map(|call| Proposal::new(&call.tool, call.arguments.parse()));
                let history =
                    retry!(self.worker.settings.lease, self.lease.history_for(Detail::Writes, revised.as_slice()))?;
                let outcome = retry!(
                    self.worker.settings.lease,
                    Box::pin(self.lease.dispatch(self.lease_action_when(false), call, &history))
                )?;
                self.after(outcome).await
            }
            (_, WorkResult::Attempted(call, attempt)) => {
                let is_next = |it: &Call| it.id != *call && it.is_write() && !it.state().is_settled();
                let history = match self.lease.snapshot().task.calls.iter().any(is_next) {
                    true => Some(retry!(self.worker.settings.lease, self.lease.history(Detail::Writes))?),
                    false => None,
                };
                let command = Command::AttemptEnded { call: *call, attempt };
                self.checkpoint_with(self.lease_action(), command, history.as_deref()).await
            }
            (_, WorkResult::LookedUp(call, finding)) => {
                self.checkpoint(Command::LookedUp { call: *call, finding }).await
            }
            (_, WorkResult::Throttled(delay)) => self.checkpoint(Command::Throttled { call: work.call(), delay }).await,
            (_, WorkResult::Unavailable(line)) => {
                self.checkpoint(Command::Unavailable { call: work.call(), line }).await
            }
            (_, WorkResult::Broken(error)) => Err(error.clone().into()),
            _ => self.refresh().await,
        }
    }

    async fn refresh(&mut self) -> Result<(), Abandoned> {
        self.lease.mark_stale();
        self.checkpoint(Command::Tick).await
    }

    fn checkpoint(&mut self, command: Command<'_>) -> impl Future<Output = Result<(), Abandoned>> {
        self.checkpoint_with(self.lease_action(), command, None)
    }

    /// With a history, a write that is then ready and has nothing to wait for is dispatched in the same commit.
    async fn checkpoint_with(
        &mut self,
        lease_action: LeaseAction,
        command: Command<'_>,
        history: Option<&History>,
    ) -> Result<(), Abandoned> {
        let (started, before) = (Instant::now(), self.lease.snapshot().task.checkpoint);
        let (worker, affinity) = (&self.worker, &self.affinity);
        let is_clear = &|snapshot: &Snapshot, call| clears_at_once(worker, affinity, snapshot, call);
        let onward = history.map(|history| Onward { history, is_clear });
        let outcome = retry!(worker.settings.lease, self.lease.checkpoint_onward(lease_action, command, onward))?;
        if self.lease.snapshot().task.checkpoint > before {
            metrics::CHECKPOINT_DURATION.with_label_values(metrics::ONLY).observe(started.elapsed().as_secs_f64());
        }
        self.after(outcome).await
    }

    async fn after(&mut self, mut outcome: Checkpointed) -> Result<(), Abandoned> {
        // What was read back may hold changes by others, which have yet to be acted on under this lease.
        while outcome == Checkpointed::AlreadySaved && self.lease.is_held() {
            outcome = retry!(
                self.worker.settings.lease,
                self.lease.checkpoint(self.lease_action_when(false), Command::Tick)
            )?;
        }
        if outcome == Checkpointed::LeaseLost { Err(Abandoned::LeaseLost) } else { Ok(()) }
    }

    fn outlasts_drain(&self) -> bool {
        self.worker.settings.waits_for_writes && self.under_way.keys().any(|work| matches!(work, Work::Send(_)))
    }

    fn lease_action(&self) -> LeaseAction {
        let is_idle_in_drain = self.worker.draining.is_cancelled() && self.under_way.is_empty();
        let is_out_of_time = self.worker.drained.is_cancelled() && !self.outlasts_drain();
        self.lease_action_when(is_idle_in_drain || is_out_of_time)
    }

    fn lease_action_when(&self, is_leaving: bool) -> LeaseAction {
        match () {
            () if is_leaving => LeaseAction::Release,
            // The step has begun, so it is not handed on because a signal or a timer made us look at the task.
            () if self.under_way.keys().any(|work| matches!(work, Work::AskPlanner(_))) => LeaseAction::Keep,
            () if self.has_decided && (Instant::now() >= self.slice_ends || self.worker.memory.is_overdrawn()) => {
                LeaseAction::UntilNextStep
            }
            () => LeaseAction::Keep,
        }
    }
}
