//! A tool has answered, or has failed to.

use leasehold_base::{
    fault::{Failure, Fault, FaultKind},
    id::CallId,
};

use super::{
    lifecycle::{calls, recovery, reviews},
    transition::Transition,
};
use crate::{
    model::{
        attempt::Attempt,
        call::Recovery,
        call_state::{CallEvent, CallState},
        event::TaskEvent,
        outcome::Outcome,
        reason::{Delay, Reason, ReasonCode},
    },
    policy::work::Work,
};

pub(super) fn handle(t: &mut Transition, id: CallId, attempt: &Attempt) {
    let is_running = t.task.call(id).is_some_and(|call| call.state() == CallState::Running);
    if !is_running && !t.wants(Work::Send(id)) {
        return;
    }
    t.task.progress.retries.lost_leases = 0;
    let (is_write, is_resend) = (t.task.calls[id].is_write(), !is_running);
    if !is_write {
        t.call_mut(id).attempts += 1;
    }
    let by_person = t.task.calls[id].approval.as_ref().is_some_and(|approval| approval.by.is_some());
    let failure = || attempt.failure().cloned().unwrap_or_else(|| Failure::new("failed", "the tool said no"));
    match attempt {
        Attempt::Answered(outcome) if outcome.status.happened() => {
            let success = if is_resend { CallEvent::ConfirmedSuccess } else { CallEvent::Succeed };
            calls::settle(t, id, Some(success), (**outcome).clone());
        }
        Attempt::Accepted => await_callback(t, id),
        // A "no" to the second request says nothing about the first.
        _ if is_resend => recovery::reconcile(t, id, failure()),
        // The release before would take such an outcome for a plain failure, and make the write again.
        Attempt::Answered(outcome) if outcome.unconfirmed && t.cx.catalog.keeps_format_1 => {
            recovery::reconcile(t, id, failure())
        }
        Attempt::Answered(outcome) if outcome.unconfirmed && t.tool_of(id).lookup.is_some() => {
            t.call_mut(id).pending_outcome = Some(outcome.clone());
            recovery::reconcile(t, id, failure());
        }
        // The fault is in our credentials, not in the request, so the person's approval is kept for a retry.
        Attempt::Unauthorized(_) if is_write && by_person => {
            note_failed_attempt(t, id, failure());
            give_up(t, id, &failure());
        }
        Attempt::Answered(outcome) | Attempt::Unauthorized(outcome) => {
            calls::settle(t, id, Some(CallEvent::KnownFailure), (**outcome).clone());
        }
        Attempt::Faulted(fault) if is_write && fault.kind == FaultKind::Uncertain => {
            recovery::reconcile(t, id, fault.failure.clone());
        }
        Attempt::Faulted(fault) => try_again(t, id, fault),
    }
}

fn await_callback(t: &mut Transition, id: CallId) {
    let until = t.cx.now + t.tool_of(id).callback.as_ref().map(|callback| callback.timeout).unwrap_or_default();
    t.call_mut(id).recovery = Some(Recovery::Callback { until });
    t.record(TaskEvent::CallAccepted { call_id: id, tool: t.task.calls[id].tool.clone(), until });
}

/// For a read, or for a write that is known not to have happened.
fn try_again(t: &mut Transition, id: CallId, fault: &Fault) {
    let (attempt, retry, error) = (t.task.calls[id].attempts, t.tool_of(id).retry, &fault.failure);
    note_failed_attempt(t, id, error.clone());
    let since = calls::failing_since(t, id);
    let next_try = retry.next_try(attempt, since, t.cx.now, fault.retry_after, t.entropy());
    if let Some(until) = next_try.filter(|_| error.retryable) {
        let call = t.call_mut(id);
        call.on(CallEvent::NotSent);
        call.delay = Some(Delay::until(until, ReasonCode::Retry, format!("`{}` failed: {}", call.tool, error.message)));
    } else if t.task.spec.undo.is_some() {
        // The compensation planner turns this into its own kind of review.
        calls::settle(t, id, Some(CallEvent::KnownFailure), Outcome::failed(error.clone(), Default::default()));
    } else {
        give_up(t, id, error);
    }
}

fn note_failed_attempt(t: &mut Transition, id: CallId, error: Failure) {
    let call = &t.task.calls[id];
    t.record(TaskEvent::AttemptFailed { call_id: call.id, tool: call.tool.clone(), attempt: call.attempts, error });
}

/// The call stays ready, for a person to retry.
fn give_up(t: &mut Transition, id: CallId, error: &Failure) {
    t.call_mut(id).on(CallEvent::NotSent);
    if t.task.progress.outcome.ending.is_none() {
        let message = format!("`{}` failed: {}", t.task.calls[id].tool, error.message);
        reviews::dead_letter(t, Reason::of_error(&error.code, message), Some(id));
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_write_with_no_answer_is_sent_again_only_if_it_is_idempotent_and_then_under_its_key() {
        let mut h = Harness::new();
        let call = h.send("auto", json!({}));
        h.answer(call, timed_out());
        assert_eq!((h.standing(), h.work_list()), ("in_review: unknown_outcome".into(), Vec::new()));

        let mut h = Harness::new();
        let call = h.send("idempotent", json!({}));
        let key = h.task.calls[call].idempotency_key().map(str::to_owned);
        h.answer(call, timed_out());
        h.wait(Span::secs(5));
        h.dispatch(call, &DispatchFacts::default());
        assert_eq!((h.work_list(), h.task.calls[call].idempotency_key()), (vec![Work::Send(call)], key.as_deref()));
        // A "no" to the second request says nothing about the first.
        h.answer(call, Outcome::failed(Failure::new("http_422", ""), Payload::NULL).into());
        assert_eq!(h.standing(), "in_review: unknown_outcome");
    }

    #[test]
    fn a_read_is_retried_until_its_attempts_are_used_up() {
        let mut h = Harness::new();
        let call = h.propose("read", json!({}));
        h.answer(call, timed_out());
        assert_eq!(h.standing(), "waiting: retry");
        h.wait(Span::secs(5));
        h.work(Command::Tick);
        h.answer(call, timed_out());
        assert_eq!(h.review(ReviewKind::DeadLetter).call_id(), Some(call));
    }

    #[test]
    fn an_unconfirmed_write_is_not_proposed_again_without_a_person() {
        let mut h = Harness::new();
        let call = h.send("auto", json!({}));
        h.answer(
            call,
            Outcome { unconfirmed: true, ..Outcome::failed(Failure::new("tool_error", ""), Payload::NULL) }.into(),
        );
        assert_eq!(h.observed()[0]["unconfirmed"], true);
        h.propose("auto", json!({}));
        assert_eq!(h.review(ReviewKind::UnknownOutcome).subject.unconfirmed[0].call_id, call);
    }

    #[test]
    fn a_second_result_for_a_settled_call_is_ignored() {
        let mut h = Harness::new();
        let call = h.send("auto", json!({}));
        h.answer(call, succeeded(json!(1)));
        h.answer(call, succeeded(json!(2)));
        assert_eq!((&h.observed()[0]["result"], h.change.events.len()), (&json!(1), 0));
    }
}
