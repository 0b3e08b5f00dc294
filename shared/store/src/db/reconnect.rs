//! The backoff between tries to reach the database or the broker.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

const FIRST: Duration = Duration::from_millis(25);
/// Jitter makes a pause up to twice as long. The fleet stands still for that long after a service is back.
const LONGEST: Duration = Duration::from_millis(1300);

pub struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        let delays = ExponentialBuilder::new().with_min_delay(FIRST).with_max_delay(LONGEST).with_factor(1.5);
        Self(delays.with_jitter().without_max_times().build())
    }
}

impl Backoff {
    pub async fn wait(&mut self) {
        tokio::time::sleep(self.0.next().unwrap_or(LONGEST)).await;
    }
}
