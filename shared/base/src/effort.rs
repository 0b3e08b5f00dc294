//! Bounds the work of rules, templates and schemas, and keeps heavy work from holding up anything else.
//!
//! Work is counted in bytes read or made. The budget belongs to the thread, so a step must not wait inside it.

use std::{cell::Cell, sync::OnceLock};

/// It comes to a few seconds.
const PER_STEP: u64 = 512_000_000;
/// Some milliseconds, for which other work can wait.
const LIGHT: u64 = 500_000;

thread_local!(static SPENT: Cell<Option<u64>> = const { Cell::new(None) });

type Runner = fn(&mut dyn FnMut());
static HEAVY_RUNNER: OnceLock<Runner> = OnceLock::new();

/// Says how this process runs heavy work. Until then, it runs in place.
pub fn run_heavy_work_with(runner: Runner) {
    let _ = HEAVY_RUNNER.set(runner);
}

/// Gives all that `work` evaluates one budget. Outside a step, each evaluation has its own.
pub fn as_one_step<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(Option<u64>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SPENT.set(self.0);
        }
    }
    let _restore = Restore(SPENT.replace(Some(0)));
    work()
}

/// Fails if this much more would overdraw the step's budget.
pub fn check(amount: u64) -> Result<(), String> {
    match SPENT.get().unwrap_or(0).saturating_add(amount) <= PER_STEP {
        true => Ok(()),
        false => Err(format!("too costly: the rules of one step may handle {} MB in all", PER_STEP / 1_000_000)),
    }
}

/// Runs `work` if the budget covers it. One refusal uses the budget up, so that the rest of the step fails quickly.
pub fn spend<R>(amount: u64, work: impl FnOnce() -> R) -> Result<R, String> {
    let covered = check(amount);
    let total = SPENT.get().unwrap_or(0).saturating_add(amount);
    SPENT.set(SPENT.get().map(|_| total));
    covered.map(|()| if total > LIGHT { as_heavy(work) } else { work() })
}

pub fn as_heavy<R>(work: impl FnOnce() -> R) -> R {
    let Some(runner) = HEAVY_RUNNER.get() else { return work() };
    let (mut work, mut result) = (Some(work), None);
    runner(&mut || result = work.take().map(|work| work()));
    result.expect("a runner runs its work")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_shares_one_budget_and_the_next_starts_afresh() {
        let half = || spend(PER_STEP / 2, || ()).is_ok();
        assert_eq!(as_one_step(|| [half(), half(), half(), spend(1, || ()).is_ok()]), [true, true, false, false]);
        assert_eq!([half(), half(), half()], [true; 3]);
    }
}
