//! What a worker should be doing for a task, read from its state alone.
//!
//! Work stays on the list until its result is committed, so a worker starts what it is not doing yet and drops what
//! is no longer listed. A task with no work parks.

use super::limits;
use crate::{
    call::{Call, Recovery},
    catalog::Catalog,
    definition::tool::Tool,
    id::CallId,
    review::ReviewKind,
    task::{Task, Wait},
    time::Time,
    write_state::CallState,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// Ask the planner for this step's decision.
    Plan(u32),
    Read(CallId),
    /// Run the last checks on a write, and commit that it is about to be sent.
    Dispatch(CallId),
    Send(CallId),
    Lookup(CallId),
}

impl Work {
    pub fn call(self) -> Option<CallId> {
        match self {
            Self::Plan(_) => None,
            Self::Read(id) | Self::Dispatch(id) | Self::Send(id) | Self::Lookup(id) => Some(id),
        }
    }
}

impl Call {
    pub fn admitted_tool<'a>(&self, catalog: &'a Catalog) -> Option<&'a Tool> {
        catalog.tool_at(&self.tool, self.admitted?.tool_version)
    }

    pub(super) fn is_disabled(&self, catalog: &Catalog) -> bool {
        let would_start = self.state() == CallState::Ready || matches!(self.recovery, Some(Recovery::Resend { .. }));
        would_start && catalog.tool(&self.tool).is_some_and(|(_, tool)| tool.disabled)
    }
}

impl Task {
    pub fn work(&self, catalog: &Catalog) -> Vec<Work> {
        let is_stopped = self.progress.delay.is_some() || self.has_review(ReviewKind::DeadLetter);
        let may_start = self.may_start();
        let mut work = Vec::new();
        let mut is_writes_turn = true;
        for call in &self.calls {
            let is_due = call.delay.is_none();
            let can_start = may_start && is_due && !call.is_disabled(catalog);
            work.extend(match (call.state(), call.recovery) {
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
        if self.is_between_steps() {
            work.push(Work::Plan(self.step + 1));
        }
        work
    }

    /// Whether nothing holds back new steps and calls.
    pub(super) fn may_start(&self) -> bool {
        let progress = &self.progress;
        let is_held = progress.paused
            || progress.delay.is_some()
            || self.has_review(ReviewKind::DeadLetter)
            || self.is_at_limit(limits::DEADLINE);
        !(is_held || self.status.is_final() || progress.ending.is_some())
    }

    pub(super) fn is_between_steps(&self) -> bool {
        self.may_start()
            && self.progress.wait.is_none()
            && self.reviews.is_empty()
            && self.calls.iter().all(|call| call.state().is_settled())
    }

    /// The next moment at which time alone changes something.
    pub fn next_timer(&self) -> Option<Time> {
        let progress = &self.progress;
        let delays = self.calls.iter().filter_map(|call| call.delay.as_ref()).chain(&progress.delay);
        let approvals = self.calls.iter().filter(|call| call.state() == CallState::Ready);
        let wait = match progress.wait {
            Some(Wait::Sleep { until }) => Some(until),
            Some(Wait::Signal { until, .. }) => until,
            _ => None,
        };
        let deadline = self.is_on_the_clock().then(|| self.deadline());
        (delays.filter_map(|delay| delay.reason.until))
            .chain(approvals.filter_map(|call| Some(call.approval.as_ref()?.expires_at)))
            .chain(self.reviews.iter().filter_map(|review| review.expires_at))
            .chain(wait)
            .chain(deadline)
            .min()
    }
}
