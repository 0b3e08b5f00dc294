//! The reaper has found a task's lease expired.

use leasehold_definitions::pacing::Retry;

use super::{lifecycle::reviews, transition::Transition};
use crate::model::{
    event::TaskEvent,
    reason::{Delay, Reason, ReasonCode},
};

/// To be finished with `LeaseAction::Evict`.
pub(super) fn handle(t: &mut Transition) {
    t.task.progress.retries.lost_leases += 1;
    let lost_leases = t.task.progress.retries.lost_leases;
    t.record(TaskEvent::LeaseLost { lost_leases });
    if lost_leases >= t.agent.max_lost_leases.get() {
        let message = format!("its worker stopped {lost_leases} times in a row while running it");
        reviews::dead_letter(t, Reason::new(ReasonCode::LostLeases, message), None);
    } else if lost_leases > 1 {
        // One loss is most likely the worker's fault, so the task goes on at once. More may be its own.
        let until = t.cx.now + Retry::default().delay(lost_leases - 1, None, t.entropy());
        t.task.progress.waiting.delay = Some(Delay::until(until, ReasonCode::LeaseLost, "its worker stopped again"));
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_task_is_requeued_at_once_then_after_a_pause_and_then_a_dead_letter() {
        let mut h = Harness::new();
        for (standing, is_last_try) in
            [("queued", false), ("waiting: lease_lost", true), ("in_review: lost_leases", true)]
        {
            h.wait(Span::secs(5));
            let epoch = h.task.epoch;
            h.lose_lease();
            assert_eq!((&*h.standing(), h.task.last_try, h.task.epoch), (standing, is_last_try, epoch + 2));
        }
    }

    #[test]
    fn a_write_in_flight_gets_an_unknown_outcome_and_a_read_starts_again() {
        let mut h = Harness::new();
        let read = h.propose("read", json!({}));
        h.lose_lease();
        assert_eq!((h.standing(), h.work_list()), ("queued".into(), vec![Work::Read(read)]));
        let mut h = Harness::new();
        h.send("auto", json!({}));
        h.lose_lease();
        assert_eq!((h.standing(), h.work_list()), ("in_review: unknown_outcome".into(), Vec::new()));
    }
}
