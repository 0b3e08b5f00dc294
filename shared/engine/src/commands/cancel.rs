//! A person cancels a task.

use leasehold_base::refusal::Refusal;

use super::{lifecycle::ending, transition::Transition};
use crate::{
    access::Principal,
    model::{
        reason::{Reason, ReasonCode},
        status::Status,
    },
};

/// Cancelling twice is no error.
pub(super) fn handle(t: &mut Transition, by: &Principal) -> Result<(), Refusal> {
    by.may_control(&t.task.tenant, &t.task.owner)?;
    if t.task.status != Status::Cancelled && t.task.progress.outcome.ending.is_none() {
        ending::check_not_ended(t)?;
        ending::cancel(
            t,
            Reason::new(ReasonCode::Cancelled, format!("cancelled by {}", by.user)),
            Some(by.actor_in(&t.task.tenant)),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_cancel_withdraws_what_is_unsent_and_may_be_repeated() {
        let mut h = Harness::new();
        let call = h.propose("pay", json!({"cents": 5}));
        assert_eq!(h.ask(Command::Cancel { by: &user("rex") }), Err("forbidden"));
        for _ in 0..2 {
            assert_eq!(h.ask(Command::Cancel { by: &user("ada") }), Ok(None));
            assert_eq!(
                (h.task.status, h.task.calls[call].state(), h.task.reviews.len()),
                (Status::Cancelled, CallState::Cancelled, 0)
            );
        }
    }

    #[test]
    fn a_cancelled_task_stays_open_until_its_write_is_settled_and_sends_nothing_more() {
        let mut h = Harness::new();
        let call = h.send("idempotent", json!({}));
        h.ask(Command::Cancel { by: &user("ada") }).unwrap();
        h.answer(call, timed_out());
        assert_eq!(h.decide_review("rex", json!({"decision": "retry"})), Err("task_ended"));
        h.decide_review("rex", json!({"decision": "confirm_succeeded"})).unwrap();
        assert_eq!((h.task.status, h.task.calls[call].happened()), (Status::Cancelled, true));
    }
}
