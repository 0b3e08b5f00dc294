//! The step loop: advances one task for as long as this worker holds its lease.
//!
//! The task's state says what work there is. The loop starts that work, waits for any of it to end, commits what
//! follows, and looks again. It acts only on what has been committed.

use std::{collections::HashMap, sync::Arc, time::Duration};

use leasehold_domain::{
    definition::pacing::Throttle,
    engine::{Hold, Transition, Work},
    protocol::{Action, Proposal},
    time::Span,
};
use leasehold_store::{Checkpointed, Error, Lease, reconnect::Pauses};
use leasehold_telemetry::metrics;
use tokio::{
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep},
};
use tracing::Instrument;

use crate::{
    Worker,
    errand::{Errand, Report},
    heartbeat::Beat,
    observe,
    throttles::Slots,
};

pub(crate) struct Run {
    worker: Arc<Worker>,
    lease: Lease,
    beat: Beat,
    slots: Slots,
    /// Dropping the set aborts every request.
    errands: JoinSet<(Work, Report)>,
    under_way: HashMap<Work, AbortHandle>,
    slice_ends: Instant,
    has_decided: bool,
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

/// Repeats a store operation through an outage, which usually ends the lease first. An operation that keeps failing
/// while heartbeats get through is given up too, so that the reaper counts a lost lease.
macro_rules! persist {
    ($lease_length:expr, $operation:expr) => {{
        let (mut pauses, until) = (Pauses::default(), tokio::time::Instant::now() + 2 * $lease_length);
        loop {
            match $operation.await {
                Err(error) if error.is_outage() && tokio::time::Instant::now() < until => {
                    tracing::debug!("{error}; trying again");
                }
                other => break other,
            }
            pauses.wait().await;
        }
    }};
}
pub(crate) use persist;

impl Run {
    pub fn new(worker: Arc<Worker>, lease: Lease) -> Self {
        let (beat, slots) = (worker.leases.watch(&lease), Slots::new(&worker, &lease));
        let slice_ends = Instant::now() + worker.settings.slice;
        Self {
            worker,
            lease,
            beat,
            slots,
            errands: JoinSet::new(),
            under_way: HashMap::new(),
            slice_ends,
            has_decided: false,
        }
    }

    pub async fn until_lease_ends(&mut self) {
        let span = observe::lease(&self.lease.snapshot().task, &self.worker.settings.name);
        let beat = self.beat.clone();
        let run = async {
            let ended = tokio::select! {
                biased;
                () = beat.lapsed() => Err(Abandoned::Lapsed),
                ended = self.advance() => ended,
            };
            self.errands.shutdown().await;
            match ended {
                Ok(()) => self.slots.free_all().await,
                Err(why) => tracing::warn!("stopped working on a task: {why}"),
            }
        };
        run.instrument(span).await;
    }

    async fn advance(&mut self) -> Result<(), Abandoned> {
        self.begin().await?;
        while self.lease.is_held() {
            self.follow_state().await?;
            match self.next_report().await? {
                Some((work, report)) => self.commit(work, &report).await?,
                None => self.refresh().await?,
            }
        }
        Ok(())
    }

    /// A task under a concurrency key or a tenant's quota takes its slots before anything starts.
    async fn begin(&mut self) -> Result<(), Abandoned> {
        let snapshot = self.lease.snapshot();
        let task = &snapshot.task;
        let agent =
            snapshot.catalog.agent_at(&task.agent, task.agent_version).filter(|_| task.progress.ending.is_none());
        for throttle in agent.map(|agent| Throttle::of_task(task, agent, snapshot.max_running)).unwrap_or_default() {
            if let Some(delay) = self.slots.take(None, &throttle).await? {
                return self.checkpoint(|task| task.throttled(None, &delay)).await;
            }
        }
        self.checkpoint(|_| {}).await
    }

    /// Drops the requests that are no longer wanted, and starts those that are.
    async fn follow_state(&mut self) -> Result<(), Abandoned> {
        let snapshot = self.lease.snapshot();
        let wanted = snapshot.task.work(&snapshot.catalog);
        self.under_way.extract_if(|work, _| !wanted.contains(work)).for_each(|(_, errand)| errand.abort());
        self.slots.free_unless(&wanted).await?;
        for work in wanted {
            // A write whose dispatch has committed is sent even now, or it would be left uncertain for nothing.
            let may_start = !self.worker.draining.is_cancelled() || matches!(work, Work::Read(_) | Work::Send(_));
            if may_start && !self.under_way.contains_key(&work) {
                let history = if matches!(work, Work::Plan(_)) {
                    Some(persist!(self.worker.settings.lease, self.lease.history())?)
                } else {
                    None
                };
                let (worker, snapshot) = (self.worker.clone(), self.lease.snapshot().clone());
                let errand = Errand { worker, snapshot, beat: self.beat.clone(), slots: self.slots.clone() };
                let errand = async move { (work, errand.perform(work, history).await) };
                self.under_way.insert(work, self.errands.spawn(errand.in_current_span()));
            }
        }
        Ok(())
    }

    /// Gives nothing when it is the task itself that needs another look: a timer, a cancel, a handover.
    async fn next_report(&mut self) -> Result<Option<(Work, Report)>, Abandoned> {
        let snapshot = self.lease.snapshot();
        let timer = snapshot.task.next_timer().map_or(Duration::MAX, |at| Span::between(snapshot.now(), at).get());
        let inbox = snapshot.task.inbox;
        while !self.under_way.is_empty() {
            tokio::select! {
                biased;
                Some(ended) = self.errands.join_next_with_id() => match ended {
                    Ok((id, (work, report))) if self.under_way.get(&work).is_some_and(|errand| errand.id() == id) => {
                        self.under_way.remove(&work);
                        return Ok(Some((work, report)));
                    }
                    Err(panic) if panic.is_panic() => return Err(panic.into()),
                    _ => {}
                },
                () = self.beat.news_since(inbox) => break,
                () = sleep(timer) => break,
                () = self.worker.drained.cancelled() => break,
            }
        }
        Ok(None)
    }

    async fn commit(&mut self, work: Work, report: &Report) -> Result<(), Abandoned> {
        match (work, report) {
            (Work::Plan(step), Report::Decided(decision)) => {
                let proposals = if let Action::CallTools { calls } = &decision.action { &calls[..] } else { &[] };
                let history = persist!(self.worker.settings.lease, self.lease.history_for(proposals))?;
                self.has_decided = true;
                self.checkpoint(|task| task.decided(step, decision, &history)).await
            }
            (Work::Plan(step), Report::PlannerFailed(fault)) => {
                self.checkpoint(|task| task.planner_failed(step, fault)).await
            }
            (Work::Dispatch(call), Report::Cleared) if !self.worker.draining.is_cancelled() => {
                let revised = self.lease.snapshot().task.call(call).filter(|call| call.revised_by.is_some());
                let revised = revised.map(|call| Proposal::new(&call.tool, call.arguments.clone()));
                let history = persist!(self.worker.settings.lease, self.lease.history_for(revised.as_slice()))?;
                let outcome = persist!(
                    self.worker.settings.lease,
                    Box::pin(self.lease.dispatch(self.hold_when(false), call, &history))
                )?;
                self.after(outcome).await
            }
            (_, Report::Attempted(call, attempt)) => self.checkpoint(|task| task.attempt_ended(*call, attempt)).await,
            (_, Report::LookedUp(call, finding)) => self.checkpoint(|task| task.looked_up(*call, finding)).await,
            (_, Report::Throttled(delay)) => self.checkpoint(|task| task.throttled(work.call(), delay)).await,
            (_, Report::Broken(error)) => Err(error.clone().into()),
            _ => self.refresh().await,
        }
    }

    async fn refresh(&mut self) -> Result<(), Abandoned> {
        self.lease.mark_stale();
        self.checkpoint(|_| {}).await
    }

    async fn checkpoint(&mut self, apply: impl Fn(&mut Transition) + Sync) -> Result<(), Abandoned> {
        let is_idle_in_drain = self.worker.draining.is_cancelled() && self.under_way.is_empty();
        let hold = self.hold_when(is_idle_in_drain || self.worker.drained.is_cancelled());
        let (started, before) = (Instant::now(), self.lease.snapshot().task.checkpoint);
        let outcome = persist!(self.worker.settings.lease, self.lease.checkpoint(hold, &apply))?;
        if self.lease.snapshot().task.checkpoint > before {
            metrics::CHECKPOINT_DURATION.with_label_values(metrics::ONLY).observe(started.elapsed().as_secs_f64());
        }
        self.after(outcome).await
    }

    async fn after(&mut self, mut outcome: Checkpointed) -> Result<(), Abandoned> {
        // What was read back may hold changes by others, which have yet to be settled under this lease.
        while outcome == Checkpointed::AlreadySaved && self.lease.is_held() {
            outcome = persist!(self.worker.settings.lease, self.lease.checkpoint(self.hold_when(false), |_| {}))?;
        }
        if outcome == Checkpointed::LeaseLost { Err(Abandoned::LeaseLost) } else { Ok(()) }
    }

    fn hold_when(&self, is_leaving: bool) -> Hold {
        match () {
            () if is_leaving => Hold::Release,
            // The step has begun, so it is not handed on because a signal or a timer made us look at the task.
            () if self.under_way.keys().any(|work| matches!(work, Work::Plan(_))) => Hold::Keep,
            () if self.has_decided && Instant::now() >= self.slice_ends => Hold::UntilNextStep,
            () => Hold::Keep,
        }
    }
}
