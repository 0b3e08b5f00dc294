//! Takes away expired leases, so that their tasks run elsewhere or become dead letters.

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use leasehold_store::Result;
use leasehold_telemetry::metrics;
use tokio::time::Instant;

use crate::reaper::Reaper;

/// Longer than a worker's pause between tries to reach the database, and one try that gets no answer.
const LONGEST_GRACE: Duration = Duration::from_secs(10);

/// While the database is away every lease expires. Once it is back, the workers get a moment to bring the replies that
/// they hold, or a person would be asked about each of those writes.
#[derive(Default)]
pub(super) struct Grace(Mutex<State>);

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    None,
    Outage {
        since: Instant,
    },
    Until(Instant),
}

impl Grace {
    fn get(&self) -> State {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, state: State) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = state;
    }
}

pub(super) async fn pass(reaper: &Reaper, grace: &Grace) -> Result<bool> {
    let started = Instant::now();
    match grace.get() {
        State::Outage { since } => {
            reaper.store.check_writable().await?;
            grace.set(State::Until(Instant::now() + since.elapsed().min(LONGEST_GRACE)));
            return Ok(false);
        }
        State::Until(end) if started < end => return Ok(false),
        _ => {}
    }
    let reaped = reaper.store.reap_leases().await;
    let is_outage = reaped.as_ref().is_err_and(|error| error.is_outage());
    grace.set(if is_outage { State::Outage { since: started } } else { State::None });
    let count = reaped?;
    metrics::SWEEPS.with_label_values(metrics::ONLY).inc();
    if count > 0 {
        tracing::warn!(count, "took away expired leases");
    }
    Ok(count > 0)
}
