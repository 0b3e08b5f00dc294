//! What a handler works on.

use std::collections::BTreeSet;

use leasehold_base::{
    id::{CallId, Name},
    time::Time,
};
use leasehold_definitions::{agent::Agent, budget::Usage, catalog::Catalog, tool::Tool};
use uuid::Uuid;

use crate::{
    access::Grants,
    model::{
        call::Call, change::Change, event::TaskEvent, progress::Progress, reason::Reason, review::ReviewKind,
        status::Status, task::Task,
    },
    policy::{gate::Gate, work::Work},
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

/// Who finishes a transition, and what is to become of the lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeaseAction {
    /// The worker goes on for as long as there is work.
    Keep,
    /// The worker's slice is used up: it finishes the step's calls, and hands the next step to the queue.
    UntilNextStep,
    /// The worker gives the task up now.
    Release,
    /// Not the worker. A lease stays as it is, and its holder learns of the change from `external_version`.
    Outside,
    /// The reaper takes away a lease that has expired.
    Evict,
}

#[derive(Debug, thiserror::Error)]
#[error("version {1} of the agent `{0}` is not in the catalog")]
pub struct MissingAgent(Name, u32);

/// One task while commands change it, and all that must be committed with that.
pub struct Transition<'a> {
    pub(super) task: &'a mut Task,
    pub(super) agent: &'a Agent,
    pub(super) cx: Context<'a>,
    pub(super) change: Change,
    /// The calls that have changed.
    pub(super) touched: BTreeSet<CallId>,
    /// Those that have passed the gate in this very transition.
    /// In a shadow: the review that a live task would have opened.
    pub(super) would_ask: Option<(ReviewKind, Reason)>,
    pub(super) just_checked: BTreeSet<CallId>,
    pub(super) before: (Status, Option<Time>, Progress),
}

impl<'a> Transition<'a> {
    pub fn new(task: &'a mut Task, cx: Context<'a>) -> Result<Self, MissingAgent> {
        let agent = cx.catalog.agent_at(&task.agent, task.agent_version);
        let agent = agent.ok_or_else(|| MissingAgent(task.agent.clone(), task.agent_version))?;
        Ok(Self::with_agent(task, agent, cx))
    }

    pub(super) fn with_agent(task: &'a mut Task, agent: &'a Agent, cx: Context<'a>) -> Self {
        let before = (task.status, task.wake_at, task.progress.clone());
        Self {
            task,
            agent,
            cx,
            change: Change::default(),
            touched: BTreeSet::new(),
            just_checked: BTreeSet::new(),
            would_ask: None,
            before,
        }
    }

    pub(super) fn gate(&self) -> Gate<'a> {
        Gate { catalog: self.cx.catalog, agent: self.agent, owner: self.cx.owner }
    }

    pub(super) fn new_id<Id: From<Uuid>>(&self) -> Id {
        (self.cx.new_id)().into()
    }

    pub(super) fn entropy(&self) -> u8 {
        (self.cx.new_id)().as_bytes()[15]
    }

    pub(super) fn record(&mut self, event: TaskEvent) {
        self.task.last_event += 1;
        self.change.events.push(event);
    }

    /// For what the task itself has used, which also counts against its tenant's cap.
    pub(super) fn spend(&mut self, usage: Usage) {
        self.task.progress.spending.usage.add(&usage);
        self.change.spent.add(&usage);
    }

    /// The version of the tool that the call was admitted, and perhaps sent, under.
    pub(super) fn tool_of(&self, id: CallId) -> &'a Tool {
        self.task.calls[id].admitted_tool(self.cx.catalog).expect("an admitted call names a stored version")
    }

    /// Whether the receiver will still know the write's key when a request that is sent now has run its course.
    pub(super) fn is_key_remembered(&self, id: CallId) -> bool {
        let (call, tool) = (&self.task.calls[id], self.tool_of(id));
        let ends_at = self.cx.now + tool.timeout.min((tool.key_lifetime.get() / 2).into());
        let still_claims_it = self.cx.catalog.tool(&call.tool).is_some_and(|(_, current)| current.idempotent);
        let is_remembered = call.sent.as_ref().is_some_and(|sent| ends_at < sent.first_at + tool.key_lifetime);
        tool.idempotent && still_claims_it && is_remembered
    }

    pub(super) fn call_ids(&self, wanted: impl Fn(&Call) -> bool) -> Vec<CallId> {
        self.task.calls.iter().filter(|call| wanted(call)).map(|call| call.id).collect()
    }

    pub(super) fn call_mut(&mut self, id: CallId) -> &mut Call {
        self.touched.insert(id);
        &mut self.task.calls[id]
    }

    /// A late result of work that is no longer wanted is ignored.
    pub(super) fn wants(&self, work: Work) -> bool {
        self.task.work(self.cx.catalog).contains(&work)
    }
}
