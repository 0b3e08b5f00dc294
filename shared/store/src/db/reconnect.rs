//! The pauses between tries to reach the database or the broker.
//!
//! The only user of the `backoff` crate, which is unmaintained (RUSTSEC-2025-0012) and can be replaced here alone.

use std::time::Duration;

use backoff::{ExponentialBackoff, ExponentialBackoffBuilder, backoff::Backoff};

const FIRST: Duration = Duration::from_millis(50);
/// Short, since the fleet stands still for up to this long after a service is back.
const LONGEST: Duration = Duration::from_secs(2);

pub struct Pauses(ExponentialBackoff);

impl Default for Pauses {
    fn default() -> Self {
        let mut builder = ExponentialBackoffBuilder::new();
        Self(builder.with_initial_interval(FIRST).with_max_interval(LONGEST).with_max_elapsed_time(None).build())
    }
}

impl Pauses {
    pub async fn wait(&mut self) {
        tokio::time::sleep(self.0.next_backoff().unwrap_or(LONGEST)).await;
    }
}
