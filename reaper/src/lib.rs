//! Every duty that time triggers. Any number of reapers may run at once: there is no leader, only row locks.

mod gauges;
mod webhooks;

use std::time::Duration;

use leasehold_dispatch::Relay;
use leasehold_domain::time::Span;
use leasehold_outbound::http::Client;
use leasehold_store::{Result, Store};
use leasehold_telemetry::metrics;
use tokio_util::sync::CancellationToken;

/// Tidying frees only space, so it runs once in this many intervals.
const INTERVALS_PER_TIDY: u32 = 30;

#[derive(Clone, Copy, Debug)]
enum Duty {
    Leases,
    Timers,
    Slots,
    Schedules,
    Outbox,
    Tidy,
    Retention,
}

pub struct Reaper {
    pub store: Store,
    pub relay: Relay,
    pub interval: Duration,
    /// For agents that state none. Without either, tasks are kept.
    pub retention: Option<Span>,
    /// Whether anyone reads the metrics, some of which cost a query.
    pub is_measured: bool,
}

impl Reaper {
    /// For a command that runs all the roles in one process.
    pub fn embedded(store: Store, relay: Relay, interval: Duration) -> Self {
        Self { store, relay, interval, retention: None, is_measured: false }
    }

    /// Each duty has its own loop, so a backlog or a failure in one delays no other.
    pub async fn run(&self, stop: CancellationToken) -> reqwest::Result<()> {
        let http = Client::new()?;
        // A counter that first appears at one hides that one from `increase`.
        metrics::LEASES_LOST.with_label_values(metrics::ONLY).reset();
        let every = |duty, intervals| self.repeat(duty, self.interval * intervals, &stop);
        tokio::join!(
            every(Duty::Leases, 1),
            every(Duty::Timers, 1),
            every(Duty::Slots, 1),
            every(Duty::Schedules, 1),
            every(Duty::Outbox, 1),
            every(Duty::Tidy, INTERVALS_PER_TIDY),
            every(Duty::Retention, INTERVALS_PER_TIDY),
            webhooks::run(self, &http, &stop),
            stop.run_until_cancelled(gauges::run(self)),
        );
        Ok(())
    }

    async fn repeat(&self, duty: Duty, pause: Duration, stop: &CancellationToken) {
        let mut is_failing = false;
        while !stop.is_cancelled() {
            let outcome = self.pass(duty).await;
            if let Some(error) = outcome.as_ref().err().filter(|_| !is_failing) {
                tracing::warn!(?duty, "{error}; trying again");
            }
            is_failing = outcome.is_err();
            if !matches!(outcome, Ok(true)) {
                stop.run_until_cancelled(tokio::time::sleep(pause)).await;
            }
        }
    }

    /// Does a bounded amount of a duty, and says whether to go on at once.
    async fn pass(&self, duty: Duty) -> Result<bool> {
        Ok(match duty {
            Duty::Leases => {
                let count = self.store.reap_leases().await?;
                metrics::SWEEPS.with_label_values(metrics::ONLY).inc();
                if count > 0 {
                    tracing::warn!(count, "took away expired leases");
                }
                count > 0
            }
            Duty::Timers => self.store.wake_due().await? > 0,
            // A task that has been woken holds no slot yet, so a second pass now would wake another for the same one.
            Duty::Slots => self.store.wake_throttled().await.map(|_| false)?,
            Duty::Schedules => self.store.fire_schedule().await?,
            Duty::Outbox => self.relay.take_leftovers().await?,
            Duty::Tidy => {
                self.store.tidy_throttles().await?;
                self.store.remove_expired().await? > 0
            }
            Duty::Retention => self.store.remove_old_tasks(self.retention).await? > 0,
        })
    }
}
