//! Every change of a task, as a pure function. The API, the worker and the reaper all come through here.
//!
//! A caller makes a [`Transition`], tells it what happened, and ends with [`Transition::settle`], which works out
//! everything that follows and returns what to commit. A method that refuses has changed nothing.

mod admission;
mod children;
mod decision;
mod dispatch;
mod erasure;
mod intake;
mod limits;
mod lineage;
mod precedents;
mod results;
mod reviews;
mod settle;
mod steering;
mod work;

use std::collections::BTreeSet;

pub use dispatch::{DispatchFacts, DispatchNeeds};
pub use intake::Submission;
pub use lineage::Descendants;
use uuid::Uuid;
pub use work::Work;

use crate::{
    access::Grants,
    announcement::{About, Herald},
    call::{Call, Outcome},
    catalog::Catalog,
    change::{Change, KeyChange, KeyFate},
    definition::{agent::Agent, tool::Tool},
    event::Happening,
    gate::Gate,
    id::{CallId, Name},
    protocol::CallStatus,
    review::{Closing, DecisionKind, Review, ReviewKind, ReviewedCall, Subject},
    task::{Ending, Progress, Reason, Status, Task},
    time::Time,
    unconfirmed::Unconfirmed,
    write_state::{CallEvent, CallState},
};

/// The facts from outside a task that a transition may use.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub now: Time,
    pub catalog: &'a Catalog,
    /// The grants of the task's owner.
    pub owner: &'a Grants,
    /// Makes a UUIDv7, whose random bits also serve as jitter.
    pub new_id: fn() -> Uuid,
}

impl<'a> Context<'a> {
    fn herald(&self) -> Herald<'a> {
        Herald { now: self.now, catalog: self.catalog, new_id: self.new_id }
    }
}

/// Who settles a transition, and what is to become of the lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// The worker goes on for as long as there is work.
    Keep,
    /// The worker's slice is used up: it finishes the step's calls, and hands the next step to the queue.
    UntilNextStep,
    /// The worker gives the task up now.
    Release,
    /// Not the worker. A lease stays as it is, and its holder learns of the change from the inbox counter.
    Outside,
    /// The reaper takes away a lease that has expired.
    Evict,
}

#[derive(Debug, thiserror::Error)]
#[error("version {1} of the agent `{0}` is not in the catalog")]
pub struct MissingAgent(Name, u32);

pub struct Transition<'a> {
    task: &'a mut Task,
    agent: &'a Agent,
    cx: Context<'a>,
    change: Change,
    /// Indexes into `task.calls`.
    touched: BTreeSet<usize>,
    /// Those that have passed the gate in this very transition.
    just_checked: BTreeSet<usize>,
    before: (Status, Option<Time>, Progress),
}

impl<'a> Transition<'a> {
    pub fn new(task: &'a mut Task, cx: Context<'a>) -> Result<Self, MissingAgent> {
        let agent = cx.catalog.agent_at(&task.agent, task.agent_version);
        let agent = agent.ok_or_else(|| MissingAgent(task.agent.clone(), task.agent_version))?;
        Ok(Self::with_agent(task, agent, cx))
    }

    fn with_agent(task: &'a mut Task, agent: &'a Agent, cx: Context<'a>) -> Self {
        let before = (task.status, task.wake_at, task.progress.clone());
        Self {
            task,
            agent,
            cx,
            change: Change::default(),
            touched: BTreeSet::new(),
            just_checked: BTreeSet::new(),
            before,
        }
    }

    pub fn task(&self) -> &Task {
        self.task
    }

    fn gate(&self) -> Gate<'a> {
        Gate { catalog: self.cx.catalog, agent: self.agent, owner: self.cx.owner }
    }

    fn new_id<Id: From<Uuid>>(&self) -> Id {
        (self.cx.new_id)().into()
    }

    fn entropy(&self) -> u8 {
        (self.cx.new_id)().as_bytes()[15]
    }

    fn record(&mut self, happening: Happening) {
        self.task.last_event += 1;
        self.change.events.push(happening);
    }

    /// Sends a lifecycle event out of the installation.
    fn announce(&mut self, kind: &str, data: impl serde::Serialize) {
        self.cx.herald().announce(&mut self.change, kind, &About::task(self.task), data);
    }

    fn index_of(&self, id: CallId) -> Option<usize> {
        self.task.calls.iter().position(|call| call.id == id)
    }

    fn indexes(&self, wanted: impl Fn(&Call) -> bool) -> Vec<usize> {
        (0..self.task.calls.len()).filter(|index| wanted(&self.task.calls[*index])).collect()
    }

    fn call_mut(&mut self, index: usize) -> &mut Call {
        self.touched.insert(index);
        &mut self.task.calls[index]
    }

    /// The version of the tool that the call was admitted, and perhaps sent, under.
    fn tool_of(&self, index: usize) -> &'a Tool {
        self.task.calls[index].admitted_tool(self.cx.catalog).expect("an admitted call names a stored version")
    }

    /// Ends a call by one of the table's events, or without one when its result comes from elsewhere.
    fn settle_call(&mut self, index: usize, event: Option<CallEvent>, outcome: Outcome) {
        let call = &self.task.calls[index];
        let was_made = outcome.status.happened() || outcome.status == CallStatus::Failed;
        let was_sent = event.is_some() && matches!(call.state(), CallState::Running | CallState::Reconciling);
        let cost = if was_made && was_sent { self.tool_of(index).cost } else { None };
        self.task.progress.usage.charge(cost);
        let keeps_key = was_sent && (outcome.status.happened() || outcome.unconfirmed);
        let fate = match keeps_key {
            true => KeyFate::Held { outcome: outcome.clone().into(), expires_at: self.key_expiry(index) },
            false => KeyFate::Freed,
        };
        self.change_business_key(index, fate);
        if was_sent && outcome.unconfirmed {
            self.call_mut(index).sent.iter_mut().for_each(|sent| sent.last_error.clone_from(&outcome.error));
            let unconfirmed = Unconfirmed::of(self.task.id, &self.task.calls[index], self.task.brief.undo.is_some());
            self.task.progress.unconfirmed.push(unconfirmed);
        }

        let (now, is_known) = (self.cx.now, self.cx.catalog.has_had_tool(&self.task.calls[index].tool));
        let call = self.call_mut(index);
        match event {
            Some(event) => call.on(event),
            None => call.life = call.life.taken_over().expect("only an unsent call is taken over"),
        }
        let (call_id, tool) = (call.id, call.tool.clone());
        let risk = call.admitted.map(|admitted| admitted.risk);
        let settled = Happening::CallSettled {
            call_id,
            tool,
            is_known,
            risk,
            cost,
            status: outcome.status,
            unconfirmed: outcome.unconfirmed,
            error: outcome.error.clone(),
        };
        (call.outcome, call.settled_at, call.delay, call.recovery) = (Some(outcome.clone()), Some(now), None, None);
        call.pending_outcome = None;
        self.record(settled);
        self.cancel_reviews(|review| review.call_id() == Some(call_id));

        for twin in self.indexes(|call| call.twin == Some(call_id) && call.state() == CallState::Draft) {
            let event = (!outcome.status.happened()).then_some(CallEvent::Cancel);
            self.settle_call(twin, event, outcome.reused());
        }
    }

    fn key_expiry(&self, index: usize) -> Option<Time> {
        self.tool_of(index).business_key_ttl.map(|ttl| self.cx.now + ttl)
    }

    /// Only a write that has been dispatched can hold its key.
    fn change_business_key(&mut self, index: usize, fate: KeyFate) {
        let call = &self.task.calls[index];
        if let Some(key) = call.business_key().filter(|_| call.sent.is_some()) {
            let is_freed = matches!(fate, KeyFate::Freed);
            self.change.business_keys.push(KeyChange { key, call_id: call.id, fate });
            if is_freed {
                self.return_keys_to_precedents(index);
            }
        }
    }

    fn open_review(&mut self, kind: ReviewKind, reason: Reason, call: Option<usize>, subject: Subject) {
        let call = call.map(|index| &self.task.calls[index]).and_then(|call| {
            let plan = call.plan.as_ref();
            Some(ReviewedCall {
                id: call.id,
                tool: call.tool.clone(),
                arguments: call.arguments.clone(),
                risk: call.admitted?.risk,
                impact: plan.and_then(|plan| plan.impact.clone()),
                revision: call.life.revision,
                plan_hash: plan.map(|plan| plan.hash.clone()),
                target: plan.map(|plan| plan.target.clone()),
                revised_by: call.revised_by.clone(),
                revisers: call.revisers(),
            })
        });
        let opened = Review::open(self.new_id(), kind, &About::task(self.task), reason, self.cx.now);
        let review = Review { decisions: self.decisions(kind), call, subject, ..opened };
        self.record(Happening::ReviewOpened { review_id: review.id, kind, reason: review.reason.clone() });
        self.announce("review.opened", &review);
        self.save_review(review.clone());
        self.task.reviews.push(review);
    }

    /// A task that is ending sends nothing more, even if a person asks.
    fn decisions(&self, kind: ReviewKind) -> Vec<DecisionKind> {
        let may_not_resend = kind == ReviewKind::UnknownOutcome && self.task.progress.ending.is_some();
        kind.decisions()
            .iter()
            .copied()
            .filter(|decision_kind| !(may_not_resend && *decision_kind == DecisionKind::Retry))
            .collect()
    }

    fn save_review(&mut self, review: Review) {
        self.change.reviews.retain(|saved| saved.id != review.id);
        self.change.reviews.push(review);
    }

    fn close_review(&mut self, index: usize, closing: Closing) {
        let mut review = self.task.reviews.remove(index);
        self.record(review.close(closing, self.cx.now));
        self.announce("review.closed", &review);
        self.save_review(review);
    }

    fn cancel_reviews(&mut self, unwanted: impl Fn(&Review) -> bool) {
        while let Some(index) = self.task.reviews.iter().position(&unwanted) {
            self.close_review(index, Closing::Cancelled);
        }
    }

    /// One dead letter stands for the task, however many things went wrong.
    fn dead_letter(&mut self, reason: Reason, call: Option<usize>) {
        if !self.task.has_review(ReviewKind::DeadLetter) {
            self.open_review(ReviewKind::DeadLetter, reason, call, Subject::default());
        }
    }

    /// Stops everything that can be stopped. The task becomes final once no write is in doubt.
    fn end(&mut self, status: Status, reason: Option<Reason>) {
        self.task.progress.ending.get_or_insert(Ending { status, reason });
        self.cancel_children();
        let progress = &mut self.task.progress;
        (progress.wait, progress.delay, progress.paused, progress.lost_leases) = (None, None, false, 0);
        progress.paused_above = false;
        self.cancel_reviews(|review| review.kind != ReviewKind::UnknownOutcome);
        for index in 0..self.task.reviews.len() {
            self.task.reviews[index].decisions = self.decisions(ReviewKind::UnknownOutcome);
            self.save_review(self.task.reviews[index].clone());
        }
    }
}
