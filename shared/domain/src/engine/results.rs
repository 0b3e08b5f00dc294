//! What follows from a tool's reply, or from the lack of one.

use super::{Transition, Work};
use crate::{
    attempt::{Attempt, Finding},
    call::{Outcome, Recovery},
    definition::pacing::Retry,
    event::Happening,
    fault::{Failure, Fault, FaultKind},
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
        let by_person = self.task.calls[index].approval.as_ref().is_some_and(|approval| approval.by.is_some());
        let failure = || attempt.failure().cloned().unwrap_or_else(|| Failure::new("failed", "the tool said no"));
        match attempt {
            Attempt::Answered(outcome) if outcome.status.happened() => {
                let success = if is_resend { CallEvent::ConfirmedSuccess } else { CallEvent::Succeed };
                self.settle_call(index, Some(success), (**outcome).clone());
            }
            // A "no" to the second request says nothing about the first.
            _ if is_resend => self.reconcile(index, failure()),
            // The release before would take such an outcome for a plain failure, and make the write again.
            Attempt::Answered(outcome) if outcome.unconfirmed && self.cx.catalog.keeps_format_1 => {
                self.reconcile(index, failure())
            }
            Attempt::Answered(outcome) if outcome.unconfirmed && self.tool_of(index).lookup.is_some() => {
                self.call_mut(index).pending_outcome = Some(outcome.clone());
                self.reconcile(index, failure());
            }
            // The fault is in our credentials, not in the plan, so the person's approval is kept for a retry.
            Attempt::Unauthorized(_) if is_write && by_person => {
                self.note_failed_attempt(index, failure());
                self.give_up(index, &failure());
            }
            Attempt::Answered(outcome) | Attempt::Unauthorized(outcome) => {
                self.settle_call(index, Some(CallEvent::KnownFailure), (**outcome).clone());
            }
            Attempt::Faulted(fault) if is_write && fault.kind == FaultKind::Uncertain => {
                self.reconcile(index, fault.failure.clone());
            }
            Attempt::Faulted(fault) => self.try_again(index, fault),
        }
    }

    /// For a read, or for a write that is known not to have happened.
    fn try_again(&mut self, index: usize, fault: &Fault) {
        let (attempt, retry, error) = (self.task.calls[index].attempts, self.tool_of(index).retry, &fault.failure);
        self.note_failed_attempt(index, error.clone());
        if error.retryable && retry.allows_another(attempt) {
            let until = self.cx.now + retry.delay(attempt, fault.retry_after, self.entropy());
            let call = self.call_mut(index);
            call.on(CallEvent::NotSent);
            call.delay = Some(Delay::until(until, "retry", format!("`{}` failed: {}", call.tool, error.message)));
        } else if self.task.brief.undo.is_some() {
            // The compensation planner turns this into its own kind of review.
            self.settle_call(index, Some(CallEvent::KnownFailure), Outcome::failed(error.clone(), Default::default()));
        } else {
            self.give_up(index, error);
        }
    }

    fn note_failed_attempt(&mut self, index: usize, error: Failure) {
        let call = &self.task.calls[index];
        self.record(Happening::AttemptFailed {
            call_id: call.id,
            tool: call.tool.clone(),
            attempt: call.attempts,
            error,
        });
    }

    /// The call stays ready, for a person to retry.
    fn give_up(&mut self, index: usize, error: &Failure) {
        self.call_mut(index).on(CallEvent::NotSent);
        if self.task.progress.ending.is_none() {
            let message = format!("`{}` failed: {}", self.task.calls[index].tool, error.message);
            self.dead_letter(Reason::new(&error.code, message), Some(index));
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
        let answered = self.task.calls[index].pending_outcome.clone();
        let may_resend = answered.is_none() && self.task.progress.ending.is_none();
        let (recovery, pause) = if may_resend && self.is_resend_safe(index) {
            (Recovery::Resend { by_person: false }, tool.retry.delay(attempts, None, self.entropy()))
        } else if tool.lookup.is_some() && lookups < LOOKUPS {
            let pauses = Retry { initial: FIRST_LOOKUP_PAUSE, ..Retry::default() };
            (Recovery::Lookup { done: lookups }, pauses.delay(lookups, None, 0))
        } else if let Some(outcome) = answered {
            return self.settle_call(index, Some(CallEvent::ConfirmedFailure), *outcome);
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
