//! The planner gave no decision.

use leasehold_base::fault::{Fault, FaultKind};

use super::{
    lifecycle::{limits, reviews},
    transition::Transition,
};
use crate::model::{
    event::TaskEvent,
    protocol::Spent,
    reason::{Delay, Reason, ReasonCode},
};

/// `usage` is what the request is known to have used before it broke.
pub(super) fn handle(t: &mut Transition, step: u32, fault: &Fault, usage: Option<Spent>) {
    if step != t.task.step + 1 {
        return;
    }
    usage.into_iter().for_each(|spent| t.spend(spent.into()));
    if t.task.progress.outcome.ending.is_some() {
        return;
    }
    let error = &fault.failure;
    if fault.kind == FaultKind::ContextFull {
        return limits::open_review(t, Reason::of_error(&error.code, &error.message));
    }
    t.task.progress.retries.planner_failures += 1;
    let attempt = t.task.progress.retries.planner_failures;
    t.record(TaskEvent::PlannerFailed { attempt, error: error.clone(), usage });
    let message = format!("the planner failed: {}", error.message);
    let since = *t.task.progress.retries.failing_since.get_or_insert(t.cx.now);
    let next_try = t.agent.retry.next_try(attempt, since, t.cx.now, fault.retry_after, t.entropy());
    if let Some(until) = next_try.filter(|_| error.retryable) {
        t.task.progress.waiting.delay = Some(Delay::until(until, ReasonCode::Retry, message));
    } else {
        reviews::dead_letter(t, Reason::of_error(&error.code, message), None);
    }
}

#[cfg(test)]
mod tests {
    use leasehold_base::fault::FaultKind;

    use crate::commands::testing::*;

    #[test]
    fn a_passing_fault_is_retried_no_sooner_than_asked_and_then_a_dead_letter() {
        let (mut h, fault) =
            (Harness::new(), &Fault::not_sent("http_429", "slow down").retry_after(Some(Span::secs(60))));
        h.work(Command::PlannerFailed { step: 1, fault, usage: None });
        h.wait(Span::secs(59));
        assert_eq!(h.standing(), "waiting: retry");
        h.wait(Span::secs(1));
        h.work(Command::PlannerFailed { step: 1, fault, usage: None });
        assert_eq!(h.standing(), "in_review: http_429");
    }

    #[test]
    fn a_lasting_fault_is_a_dead_letter_at_once_and_a_full_context_a_limit() {
        for (fault_kind, review_kind) in
            [(FaultKind::Permanent, ReviewKind::DeadLetter), (FaultKind::ContextFull, ReviewKind::Limit)]
        {
            let mut h = Harness::new();
            h.work(Command::PlannerFailed { step: 1, fault: &Fault::new(fault_kind, "no", ""), usage: None });
            assert_eq!(h.review(review_kind).reason.code.as_ref(), "no");
        }
    }
}
