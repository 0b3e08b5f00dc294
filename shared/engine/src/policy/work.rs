//! What a worker should be doing for a task, read from its state alone.
//!
//! Work stays on the list until its result is committed, so a worker starts what it is not doing yet and drops what
//! is no longer listed. A task with no work parks.

use leasehold_base::{id::CallId, time::Time};
use leasehold_definitions::{
    catalog::{Catalog, Unreadable},
    definition::Kind,
    tool::Tool,
};

use crate::model::{
    call::{Call, Recovery},
    call_state::CallState,
    progress::Wait,
    reason::ReasonCode,
    review::ReviewKind,
    task::Task,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// Ask the planner for this step's decision.
    AskPlanner(u32),
    Read(CallId),
    /// Run the last checks on a write, and commit that it is about to be sent.
    Dispatch(CallId),
    Send(CallId),
    Lookup(CallId),
}

impl Work {
    pub fn call(self) -> Option<CallId> {
        match self {
            Self::AskPlanner(_) => None,
            Self::Read(id) | Self::Dispatch(id) | Self::Send(id) | Self::Lookup(id) => Some(id),
        }
    }
}

impl Call {
    pub fn admitted_tool<'a>(&self, catalog: &'a Catalog) -> Option<&'a Tool> {
        catalog.tool_at(&self.tool, self.admitted?.tool_version)
    }

    /// When the approval of an unsent call expires.
    pub(crate) fn approval_ends(&self) -> Option<Time> {
        self.approval.as_ref().filter(|_| self.state() == CallState::Ready).map(|approval| approval.expires_at)
    }

    pub(crate) fn is_disabled(&self, catalog: &Catalog) -> bool {
        let would_start = self.state() == CallState::Ready || matches!(self.recovery, Some(Recovery::Resend { .. }));
        would_start && catalog.tool(&self.tool).is_some_and(|(_, tool)| tool.disabled)
    }
}

impl Task {
    pub fn work(&self, catalog: &Catalog) -> Vec<Work> {
        let is_readable = self.unreadable(catalog).is_none();
        let is_stopped =
            !is_readable || self.progress.waiting.delay.is_some() || self.has_review(ReviewKind::DeadLetter);
        let may_start = is_readable && self.may_start();
        let mut work = Vec::new();
        let mut is_writes_turn = true;
        for call in self.calls.iter() {
            let is_due = call.delay.is_none();
            let can_start = may_start && is_due && !call.is_disabled(catalog) && !call.awaits_verdict();
            work.extend(match (call.state(), call.recovery) {
                (_, Some(Recovery::Callback { .. })) => None,
                (CallState::Running, _) | (_, Some(Recovery::Resending)) if call.is_write() => {
                    Some(Work::Send(call.id))
                }
                (CallState::Running, _) => Some(Work::Read(call.id)),
                (CallState::Ready, _) if !call.is_write() => can_start.then_some(Work::Read(call.id)),
                (CallState::Ready, _) | (_, Some(Recovery::Resend { .. })) => {
                    (can_start && is_writes_turn).then_some(Work::Dispatch(call.id))
                }
                (_, Some(Recovery::Lookup { .. } | Recovery::LastLookup)) => {
                    (is_due && !is_stopped).then_some(Work::Lookup(call.id))
                }
                _ => None,
            });
            is_writes_turn &= !call.is_write() || call.state().is_settled();
        }
        if is_readable && self.is_between_steps() {
            work.push(Work::AskPlanner(self.step + 1));
        }
        work
    }

    /// Whether this write's dispatch rests on no approver's rights, no other task's state and no earlier request.
    pub fn dispatches_alone(&self, id: CallId) -> bool {
        let is_standing = |call: &Call| call.approval.as_ref().is_some_and(|it| it.voters().next().is_none());
        let is_fresh =
            |call: &Call| call.state() == CallState::Ready && call.sent.is_none() && call.revised_by.is_none();
        self.parent.is_none() && self.call(id).is_some_and(|call| is_fresh(call) && is_standing(call))
    }

    /// From when the call may no longer be dispatched, whatever else stays the same.
    pub fn dispatch_expires_at(&self, id: CallId) -> Option<Time> {
        Some(self.call(id)?.approval.as_ref()?.expires_at.min(self.deadline()))
    }

    /// A definition that the task needs now, and that this process cannot read. The task waits until one can.
    pub(crate) fn unreadable<'a>(&self, catalog: &'a Catalog) -> Option<&'a Unreadable> {
        let model = || {
            let name = catalog.agent_at(&self.agent, self.agent_version)?.planner.model.as_ref()?;
            catalog.unreadable(Kind::Model, name, None).filter(|_| self.spec.undo.is_none())
        };
        let tool = |call: &Call| {
            let admitted = || catalog.unreadable(Kind::Tool, &call.tool, Some(call.admitted?.tool_version));
            catalog.unreadable(Kind::Tool, &call.tool, None).or_else(admitted)
        };
        let agent = catalog.unreadable(Kind::Agent, &self.agent, Some(self.agent_version));
        agent.or_else(model).or_else(|| self.calls.iter().filter(|call| !call.state().is_settled()).find_map(tool))
    }

    /// Each approved call, with the time at which it ends unsent. None does so while a person is asked about
    /// it, since that would close the review with nobody having decided.
    pub(crate) fn approval_timers(&self) -> impl Iterator<Item = (CallId, Time)> {
        let is_dead_letter = self.has_review(ReviewKind::DeadLetter);
        let running = self.calls.iter().filter(move |call| !is_dead_letter && !call.awaits_verdict());
        running.filter_map(|call| Some((call.id, call.approval_ends()?)))
    }

    /// Whether nothing holds back new steps and calls.
    pub(crate) fn may_start(&self) -> bool {
        let progress = &self.progress;
        let is_held = progress.waiting.is_paused()
            || progress.talk.awaits_turn
            || progress.waiting.delay.is_some()
            || self.has_review(ReviewKind::DeadLetter)
            || self.is_at_limit(&ReasonCode::Deadline);
        !(is_held || self.status.is_final() || progress.outcome.ending.is_some())
    }

    pub(crate) fn is_between_steps(&self) -> bool {
        self.may_start()
            && self.progress.waiting.wait.is_none()
            && self.reviews.is_empty()
            && self.calls.iter().all(|call| call.state().is_settled())
    }

    /// The next moment at which time alone changes something.
    pub fn next_timer(&self) -> Option<Time> {
        let progress = &self.progress;
        let delays = self.calls.iter().filter_map(|call| call.delay.as_ref()).chain(&progress.waiting.delay);
        let wait = match progress.waiting.wait {
            Some(Wait::Sleep { until } | Wait::Answer { until, .. }) => Some(until),
            Some(Wait::Signal { until, .. }) => until,
            _ => None,
        };
        let deadline = self.is_on_the_clock().then(|| self.deadline());
        (delays.filter_map(|delay| delay.reason.until))
            .chain(self.approval_timers().map(|(_, at)| at))
            .chain(self.reviews.iter().filter_map(|review| review.expires_at))
            .chain(self.calls.iter().filter_map(Call::awaits_callback_until))
            .chain(wait)
            .chain(deadline)
            .min()
    }
}

impl Task {
    /// Whether its deadline can still stop it. The clock starts anew with its turn, and with its user's answer.
    pub(crate) fn is_on_the_clock(&self) -> bool {
        let waits_for_turn = self.progress.talk.awaits_turn
            || matches!(self.progress.waiting.wait, Some(Wait::Turn { .. } | Wait::Answer { .. }));
        self.progress.outcome.ending.is_none() && !waits_for_turn && !self.is_at_limit(&ReasonCode::Deadline)
    }

    pub(crate) fn is_at_limit(&self, code: &ReasonCode) -> bool {
        self.reviews.iter().any(|review| review.kind == ReviewKind::Limit && review.reason.code == *code)
    }
}
