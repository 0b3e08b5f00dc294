//! A worker offers a write's reply that it could not commit under its lease.

use leasehold_base::id::CallId;

use super::{attempt_ended, lifecycle::reviews, transition::Transition};
use crate::model::{
    attempt::LateReply,
    call_state::{CallEvent, CallState},
    event::TaskEvent,
};

pub(super) fn handle(t: &mut Transition, reply: &LateReply) {
    take(t, reply, |call_id, tool| TaskEvent::LateReply { call_id, tool });
}

/// A success settles the write, whatever was sent after it. A refusal counts only if its request was the only one.
pub(super) fn take(t: &mut Transition, reply: &LateReply, event: fn(CallId, String) -> TaskEvent) {
    let id = reply.to.call;
    let Some(call) = t.task.call(id).filter(|call| call.has_unknown_outcome()) else { return };
    let Some(sent) = call.sent.as_ref().filter(|sent| sent.idempotency_key == reply.to.idempotency_key) else { return };
    if !reply.happened() && (reply.to.is_resend || sent.last_at != reply.to.at) {
        return;
    }
    t.record(event(id, call.tool.clone()));
    reviews::cancel(t, |review| review.call_id() == Some(id));
    let call = t.call_mut(id);
    if call.state() == CallState::Reconciling {
        call.on(CallEvent::LateReply);
    }
    (call.recovery, call.delay, call.pending_outcome) = (None, None, None);
    attempt_ended::handle(t, id, &reply.attempt);
}

#[cfg(test)]
mod tests {
    use crate::{
        commands::testing::*,
        model::attempt::{Dispatched, LateReply},
    };

    fn refused() -> Attempt {
        Outcome::error(CallStatus::Failed, "http_400", "no").into()
    }

    /// Sends a write, and loses the lease while the worker holds this reply.
    fn holding(tool: &str, attempt: Attempt) -> (Harness, LateReply) {
        let mut h = Harness::new();
        let call = h.send(tool, json!({}));
        let reply = LateReply::new(Dispatched::of(&h.task.calls[call]).unwrap(), attempt).unwrap();
        h.lose_lease();
        (h, reply)
    }

    #[test]
    fn a_late_reply_settles_its_write_once_and_takes_back_the_question() {
        for (attempt, status) in [(succeeded(json!(7)), "succeeded"), (refused(), "failed")] {
            let (mut h, reply) = holding("auto", attempt);
            h.review(ReviewKind::UnknownOutcome);
            h.ask(Command::LateReply { reply: &reply }).unwrap();
            assert_eq!((&h.observed()[0]["status"], &*h.standing()), (&json!(status), "queued"));
            h.ask(Command::LateReply { reply: &reply }).unwrap();
            assert!(h.change.events.is_empty());
        }
    }

    #[test]
    fn a_request_that_never_left_is_sent_again_and_its_second_dispatch_is_not_mistaken_for_it() {
        let (mut h, reply) = holding("auto", Attempt::Faulted(Fault::not_sent("lease_lost", "")));
        h.ask(Command::LateReply { reply: &reply }).unwrap();
        h.wait(Span::secs(2));
        h.dispatch(reply.to.call, &DispatchFacts::default());
        h.ask(Command::LateReply { reply: &reply }).unwrap();
        assert_eq!(h.work_list(), [Work::Send(reply.to.call)]);
    }

    #[test]
    fn after_a_resend_only_a_success_counts() {
        let (mut h, first) = holding("idempotent", refused());
        h.wait(Span::secs(2));
        h.dispatch(first.to.call, &DispatchFacts::default());
        let second = LateReply::new(Dispatched::of(&h.task.calls[first.to.call]).unwrap(), refused()).unwrap();
        for reply in [&first, &second] {
            h.ask(Command::LateReply { reply }).unwrap();
            assert_eq!(h.task.calls[first.to.call].state(), CallState::Reconciling);
        }
        h.ask(Command::LateReply { reply: &LateReply { attempt: succeeded(json!(7)), ..first } }).unwrap();
        assert_eq!(h.observed()[0]["result"], 7);
    }
}
