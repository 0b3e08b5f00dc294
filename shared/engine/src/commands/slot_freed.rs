//! The slot that a task waited for may be free.

use super::{lifecycle::timers, transition::Transition};

pub(super) fn handle(t: &mut Transition) {
    timers::clear_delays(t, |delay| delay.slot.is_some());
}

#[cfg(test)]
mod tests {
    use crate::{
        commands::testing::*,
        model::reason::{Delay, ReasonCode},
    };

    #[test]
    fn a_freed_slot_ends_a_wait_for_a_slot_and_no_other() {
        for (slot, standing) in [(Some("tenant `acme`"), "queued"), (None, "waiting: rate_limit")] {
            let mut h = Harness::new();
            let delay =
                &Delay { slot: slot.map(Into::into), ..Delay::until(h.now + Span::secs(9), ReasonCode::RateLimit, "") };
            h.work(Command::Throttled { call: None, delay });
            assert_eq!(h.task.waits_for.as_deref(), slot);
            h.ask(Command::SlotFreed).unwrap();
            assert_eq!(h.standing(), standing);
        }
    }
}
