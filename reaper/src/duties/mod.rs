//! Runs each duty in a loop of its own, so that a backlog or a failure in one delays no other.
//!
//! A duty's `pass` does a bounded amount of work, and says whether to go on at once.

mod apps;
mod circuits;
mod counts;
mod deliveries;
mod files;
mod gauges;
mod leases;
mod outbox;
mod presence;
mod retention;
mod schedules;
mod slots;
mod spending;
mod tidy;
mod timers;

use std::time::Duration;

use leasehold_outbound::http::Client;
use leasehold_store::Result;
use leasehold_telemetry::metrics;
use tokio_util::sync::CancellationToken;

use crate::reaper::Reaper;

/// Tidying frees only space, so it runs once in this many intervals.
const INTERVALS_PER_TIDY: u32 = 30;

impl Reaper {
    /// Returns once `stop` has been cancelled.
    pub async fn run(&self, stop: CancellationToken) -> std::io::Result<()> {
        let http = Client::new()?;
        // A counter that first appears at one hides that one from `increase`.
        metrics::LEASES_LOST.with_label_values(metrics::ONLY).reset();
        let (often, seldom) = (self.interval, self.interval * INTERVALS_PER_TIDY);
        let grace = leases::Grace::default();
        tokio::join!(
            repeat("Leases", often, &stop, || leases::pass(self, &grace)),
            repeat("Apps", often, &stop, || apps::pass(self)),
            repeat("Circuits", often, &stop, || circuits::pass(self)),
            repeat("Counts", often, &stop, || counts::pass(self)),
            presence::run(self, &stop),
            repeat("Timers", often, &stop, || timers::pass(self)),
            repeat("Slots", often, &stop, || slots::pass(self)),
            repeat("Schedules", often, &stop, || schedules::pass(self)),
            repeat("Outbox", often, &stop, || outbox::pass(self)),
            repeat("Tidy", seldom, &stop, || tidy::pass(self)),
            repeat("Files", seldom, &stop, || files::pass(self)),
            repeat("Retention", seldom, &stop, || retention::pass(self)),
            repeat("Spending", often, &stop, || spending::pass(self)),
            deliveries::run(self, &http, &stop),
            stop.run_until_cancelled(gauges::run(self)),
        );
        Ok(())
    }
}

async fn repeat<F: Future<Output = Result<bool>>>(
    duty: &str,
    pause: Duration,
    stop: &CancellationToken,
    pass: impl Fn() -> F,
) {
    let mut is_failing = false;
    while !stop.is_cancelled() {
        let outcome = pass().await;
        if let Some(error) = outcome.as_ref().err().filter(|_| !is_failing) {
            tracing::warn!(%duty, "{error}; trying again");
        }
        is_failing = outcome.is_err();
        if !matches!(outcome, Ok(true)) {
            stop.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
    }
}
