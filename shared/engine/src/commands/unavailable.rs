//! The circuit of a request's destination is open, so nothing was sent.

use leasehold_base::{id::CallId, time::Time};
use leasehold_definitions::{destination::Line, pacing::Retry};

use super::{
    lifecycle::{calls, recovery, reviews},
    throttled,
    transition::Transition,
};
use crate::model::{
    call_state::{CallEvent, CallState},
    reason::{Delay, Reason, ReasonCode},
};

/// The wait costs no attempt, but it counts toward the time limit on retries.
pub(super) fn handle(t: &mut Transition, call: Option<CallId>, line: &Line) {
    let Some((retry, since)) = policy_and_start(t, call) else { return };
    let (until, names) = (retry.time_limit().map(|limit| since + limit), line.names());
    if until.is_none_or(|until| t.cx.now < until) {
        let reason = Reason::new(ReasonCode::Unavailable, format!("waiting until this is available: {names}"));
        return throttled::handle(t, call, &Delay { reason: reason.until(until), slot: Some(line.to_string()) });
    }
    match call.map(|id| (id, t.task.calls[id].state())) {
        Some((id, CallState::Reconciling)) => return recovery::give_up(t, id),
        Some((id, CallState::Running)) => t.call_mut(id).on(CallEvent::NotSent),
        _ => {}
    }
    let message = format!("unavailable for longer than `retry.max_elapsed`: {names}");
    reviews::dead_letter(t, Reason::new(ReasonCode::Unavailable, message), call);
}

/// Gives nothing if the work is no longer wanted.
fn policy_and_start(t: &mut Transition, call: Option<CallId>) -> Option<(Retry, Time)> {
    t.task.work(t.cx.catalog).into_iter().find(|work| work.call() == call)?;
    Some(match call {
        Some(id) => (t.tool_of(id).retry, calls::failing_since(t, id)),
        None => (t.agent.retry, *t.task.progress.retries.failing_since.get_or_insert(t.cx.now)),
    })
}

#[cfg(test)]
mod tests {
    use super::Line;
    use crate::commands::testing::*;

    fn turn_away(h: &mut Harness, call: Option<CallId>) {
        h.work(Command::Unavailable { call, line: &Line::parse("unavailable: model m").unwrap() });
    }

    #[test]
    fn a_task_waits_in_line_without_using_an_attempt_until_its_time_is_up() {
        let mut h = Harness::submit(json!({"agent": "patient"})).unwrap();
        for _ in 0..59 {
            turn_away(&mut h, None);
            assert_eq!(
                (&*h.standing(), h.task.waits_for.as_deref()),
                ("waiting: unavailable", Some("unavailable: model m"))
            );
            h.wait(Span::secs(60));
            h.ask(Command::SlotFreed).unwrap();
        }
        turn_away(&mut h, None);
        h.wait(Span::secs(60));
        turn_away(&mut h, None);
        assert_eq!((&*h.standing(), h.task.progress.retries.planner_failures), ("in_review: unavailable", 0));

        h.decide_review("rex", json!({"decision": "retry"})).unwrap();
        turn_away(&mut h, None);
        assert_eq!(h.standing(), "waiting: unavailable", "a retry starts the hour again");
    }

    #[test]
    fn a_write_that_waits_is_not_dispatched_and_its_lookup_waits_too() {
        let mut h = Harness::submit(json!({"agent": "patient"})).unwrap();
        let call = h.propose("patient", json!({}));
        turn_away(&mut h, Some(call));
        assert_eq!((h.task.calls[call].state(), &h.task.calls[call].sent), (CallState::Ready, &None));

        h.ask(Command::SlotFreed).unwrap();
        h.dispatch(call, &DispatchFacts::default());
        h.answer(call, timed_out());
        turn_away(&mut h, Some(call));
        assert_eq!(h.standing(), "waiting: unavailable");
        h.wait(Span::secs(3600));
        turn_away(&mut h, Some(call));
        h.review(ReviewKind::UnknownOutcome);
    }
}
