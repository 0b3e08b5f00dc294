//! Spreads out the tasks that one bulk decision lets go.

use leasehold_base::time::Span;

use super::transition::Transition;
use crate::model::reason::{Delay, ReasonCode};

/// Holds the task back until a random moment within `spread`, so that many which are let go together start apart.
pub(super) fn handle(t: &mut Transition, spread: Span) {
    let share = f64::from(u16::from_be_bytes([t.entropy(), t.entropy()])) / f64::from(u16::MAX);
    let delay = Delay::until(
        t.cx.now + Span::from(spread.get().mul_f64(share)),
        ReasonCode::Spread,
        "waiting for its turn in a bulk decision",
    );
    t.task.progress.waiting.delay = Some(delay).filter(|_| t.task.progress.outcome.ending.is_none());
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_postponed_task_goes_on_within_the_spread() {
        let mut h = Harness::new();
        h.ask(Command::Postpone { within: Span::secs(60) }).unwrap();
        h.wait(Span::secs(60));
        assert_eq!(h.standing(), "queued");
        h.ask(Command::Postpone { within: Span::secs(60) }).unwrap();
        assert_eq!(h.standing(), "waiting: spread");
        assert!(h.task.wake_at.is_some_and(|at| at <= h.now + Span::secs(60)));
    }
}
