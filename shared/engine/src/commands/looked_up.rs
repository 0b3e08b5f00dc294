//! A lookup has said whether it found a write.

use leasehold_base::{fault, id::CallId, payload::Payload};

use super::{
    lifecycle::{calls, recovery},
    transition::Transition,
};
use crate::model::{
    attempt::Finding, call::Recovery, call_state::CallEvent, event::TaskEvent, outcome::Outcome, protocol::CallStatus,
};

pub(super) fn handle(t: &mut Transition, id: CallId, finding: &Finding) {
    let done = match t.task.call(id).and_then(|call| call.recovery) {
        Some(Recovery::Lookup { done }) => Some(done),
        Some(Recovery::LastLookup) => None,
        _ => return,
    };
    t.task.progress.retries.lost_leases = 0;
    let tool = t.task.calls[id].tool.clone();
    t.record(TaskEvent::LookedUp { call_id: id, tool, found: matches!(finding, Finding::Found(_)) });
    let said = match finding {
        Finding::Found(_) => "found the write",
        Finding::Nothing(said) => said,
        Finding::Unanswered(fault) => &format!("the lookup failed: {fault}"),
    };
    t.call_mut(id).sent.iter_mut().for_each(|sent| sent.lookup = Some(fault::bounded(said)));
    match (finding, done) {
        (Finding::Found(receipt), _) => {
            let outcome = Outcome::new(CallStatus::Succeeded, Payload::of(receipt));
            calls::settle(t, id, Some(CallEvent::ConfirmedSuccess), outcome);
        }
        (Finding::Nothing(_), Some(done)) => recovery::recover(t, id, done + 1),
        (Finding::Unanswered(_), Some(done)) => recovery::look_up_again(t, id, done),
        (Finding::Nothing(_) | Finding::Unanswered(_), None) => {
            t.call_mut(id).recovery = Some(Recovery::Resend { by_person: true })
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{commands::testing::*, model::attempt::Finding};

    #[test]
    fn a_lookup_that_finds_the_write_settles_it_and_three_that_do_not_ask_a_person() {
        for is_found in [true, false] {
            let mut h = Harness::new();
            let call = h.send("findable", json!({}));
            h.answer(call, timed_out());
            for look in 1..=3 {
                h.wait(Span::secs(5));
                assert_eq!(h.work_list(), [Work::Lookup(call)]);
                let finding = if is_found && look == 3 {
                    Finding::Found(json!("receipt"))
                } else {
                    Finding::Nothing("HTTP 404".into())
                };
                h.work(Command::LookedUp { call, finding: &finding });
            }
            let expected =
                if is_found { ("running", json!("receipt")) } else { ("in_review: unknown_outcome", Value::Null) };
            assert_eq!((&*h.standing(), h.observed()[0]["result"].clone()), expected);
        }
    }

    #[test]
    fn lookups_that_get_no_answer_call_a_person_only_when_the_time_for_retries_is_up() {
        let mut h = Harness::submit(json!({"agent": "patient"})).unwrap();
        let call = h.send("patient", json!({}));
        h.answer(call, timed_out());
        let (finding, start) = (&super::Finding::Unanswered(Fault::not_sent("unreachable", "")), h.now);
        while h.task.reviews.is_empty() {
            h.work(Command::LookedUp { call, finding });
            h.wait(Span::secs(60));
        }
        assert_eq!(Span::between(start, h.now), Span::secs(63 * 60));
    }
}
