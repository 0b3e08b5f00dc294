//! What follows from a tool's reply, or from the lack of one.

use super::{Transition, Work};
use crate::{
    call::{Outcome, Recovery},
    definition::pacing::Retry,
    event::Happening,
    fault::{Attempt, Failure, Fault, FaultKind, Finding},
    id::CallId,
    protocol::CallStatus,
    review::{ReviewKind, Subject},
    task::{Delay, Reason},
    time::Span,
    write_state::{CallEvent, CallState},
};

/// A write that is slow to land gets this many looks, a moment apart, before a person is asked.
const LOOKUPS: u32 = 3;
const FIRST_LOOKUP_PAUSE: Span = Span::millis(500);

impl Transition<'_> {
    /// The call's index, if this work is still wanted. A late result of anything else is ignored.
    fn expects(&self, work: Work, id: CallId) -> Option<usize> {
        self.index_of(id).filter(|_| self.task.work(self.cx.catalog).contains(&work))
    }

    pub fn attempt_ended(&mut self, id: CallId, attempt: &Attempt) {
        let is_running = |index: &usize| self.task.calls[*index].state() == CallState::Running;
        let Some(index) = self.expects(Work::Send(id), id).or_else(|| self.index_of(id).filter(is_running)) else {
            return;
        };
        self.task.progress.lost_leases = 0;
        let (is_write, is_resend) = (self.task.calls[index].is_write(), !is_running(&index));
        if !is_write {
            self.call_mut(index).attempts += 1;
        }
        let success = Some(if is_resend { CallEvent::ConfirmedSuccess } else { CallEvent::Succeed });
        match attempt {
            Attempt::Succeeded(result) => {
                self.settle_call(index, success, Outcome::new(CallStatus::Succeeded, result.clone()))
            }
            Attempt::Partial(result) => {
                self.settle_call(index, success, Outcome::new(CallStatus::Partial, result.clone()))
            }
            // A "no" to the second request says nothing about the first.
            Attempt::Refused(failure, _) | Attempt::Faulted(Fault { failure, .. }) if is_resend => {
                self.reconcile(index, failure.clone());
            }
            Attempt::Refused(failure, said) => {
                let outcome =
                    Outcome { error: Some(failure.clone()), ..Outcome::new(CallStatus::Failed, said.clone()) };
                self.settle_call(index, Some(CallEvent::KnownFailure), outcome);
            }
            Attempt::Faulted(fault) if is_write && fault.kind == FaultKind::Uncertain => {
                self.reconcile(index, fault.failure.clone());
            }
            Attempt::Faulted(fault) => self.try_again(index, fault),
        }
    }

    /// For a read, or for a write that is known not to have happened.
    fn try_again(&mut self, index: usize, fault: &Fault) {
        let (call, retry) = (&self.task.calls[index], self.tool_of(index).retry);
        let (attempt, error) = (call.attempts, fault.failure.clone());
        let message = format!("`{}` failed: {}", call.tool, error.message);
        self.record(Happening::AttemptFailed {
            call_id: call.id,
            tool: call.tool.clone(),
            attempt,
            error: error.clone(),
        });
        let gives_up = !error.retryable || !retry.allows_another(attempt);
        if gives_up && self.task.brief.undo.is_some() {
            // The compensation planner turns this into its own kind of review.
            let outcome = Outcome { error: Some(error), ..Outcome::new(CallStatus::Failed, Default::default()) };
            return self.settle_call(index, Some(CallEvent::KnownFailure), outcome);
        }
        self.call_mut(index).on(CallEvent::NotSent);
        if self.task.progress.ending.is_some() {
            return;
        }
        if gives_up {
            self.dead_letter(Reason::new(&error.code, message), Some(index));
        } else {
            let until = self.cx.now + retry.delay(attempt, fault.retry_after, self.entropy());
            self.call_mut(index).delay = Some(Delay::until(until, "retry", message));
        }
    }

    /// From here on the write may have happened, and only a success or a person settles it.
    pub(super) fn reconcile(&mut self, index: usize, error: Failure) {
        let has_lookup = self.tool_of(index).lookup.is_some();
        let call = self.call_mut(index);
        if call.state() == CallState::Running {
            call.on(CallEvent::UncertainResult);
        }
        call.sent.iter_mut().for_each(|sent| sent.last_error = Some(error.clone()));
        call.recovery = Some(Recovery::Lookup { done: 0 });
        let uncertain = Happening::CallUncertain { call_id: call.id, tool: call.tool.clone(), error };
        self.record(uncertain);
        if !has_lookup {
            self.recover(index, 0);
        }
    }

    pub fn looked_up(&mut self, id: CallId, finding: &Finding) {
        let Some(index) = self.index_of(id) else { return };
        let done = match self.task.calls[index].recovery {
            Some(Recovery::Lookup { done }) => Some(done),
            Some(Recovery::LastLookup) => None,
            _ => return,
        };
        self.task.progress.lost_leases = 0;
        let tool = self.task.calls[index].tool.clone();
        self.record(Happening::LookedUp { call_id: id, tool, found: matches!(finding, Finding::Found(_)) });
        let said = match finding {
            Finding::Found(_) => "found the write",
            Finding::Nothing(said) => said,
        };
        self.call_mut(index).sent.iter_mut().for_each(|sent| sent.lookup = Some(crate::fault::bounded(said)));
        match (finding, done) {
            (Finding::Found(receipt), _) => {
                let outcome = Outcome::new(CallStatus::Succeeded, receipt.clone());
                self.settle_call(index, Some(CallEvent::ConfirmedSuccess), outcome);
            }
            (Finding::Nothing(_), Some(done)) => self.recover(index, done + 1),
            (Finding::Nothing(_), None) => self.call_mut(index).recovery = Some(Recovery::Resend { by_person: true }),
        }
    }

    /// Picks the next way to settle an uncertain write, after `lookups` that found nothing.
    pub(super) fn recover(&mut self, index: usize, lookups: u32) {
        let (tool, attempts) = (self.tool_of(index), self.task.calls[index].attempts);
        let (recovery, pause) = if self.task.progress.ending.is_none() && self.is_resend_safe(index) {
            (Recovery::Resend { by_person: false }, tool.retry.delay(attempts, None, self.entropy()))
        } else if tool.lookup.is_some() && lookups < LOOKUPS {
            let pauses = Retry { initial: FIRST_LOOKUP_PAUSE, ..Retry::default() };
            (Recovery::Lookup { done: lookups }, pauses.delay(lookups, None, 0))
        } else {
            return self.ask_person(index);
        };
        let until = self.cx.now + pause;
        let call = self.call_mut(index);
        let message = format!("finding out whether `{}` happened", call.tool);
        (call.recovery, call.delay) = (Some(recovery), Some(Delay::until(until, "reconciling", message)));
    }

    pub(super) fn ask_person(&mut self, index: usize) {
        let call = self.call_mut(index);
        (call.recovery, call.delay) = (Some(Recovery::AskPerson), None);
        let reason =
            Reason::new("unknown_outcome", format!("`{}` was sent, and may or may not have happened", call.tool));
        let subject = Subject { sent: call.sent.clone(), ..Subject::default() };
        self.open_review(ReviewKind::UnknownOutcome, reason, Some(index), subject);
    }

    /// A throttle said "not now". That costs no attempt. Without a call, the whole task waits.
    pub fn throttled(&mut self, call: Option<CallId>, delay: &Delay) {
        let Some(id) = call else {
            self.task.progress.delay = Some(delay.clone()).filter(|_| self.task.progress.ending.is_none());
            return;
        };
        let Some(index) = self.expects(Work::Read(id), id).or_else(|| self.expects(Work::Dispatch(id), id)) else {
            return;
        };
        let call = self.call_mut(index);
        if call.state() == CallState::Running {
            call.on(CallEvent::NotSent);
        }
        call.delay = Some(delay.clone());
    }
}
