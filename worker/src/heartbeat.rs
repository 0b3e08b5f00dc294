//! Renews all of a worker's leases together, and tells each task's loop how its lease stands.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use leasehold_base::id::TaskId;
use leasehold_store::{Heartbeats, Lease};
use leasehold_telemetry::metrics;
use tokio::{
    sync::watch,
    time::{Instant, MissedTickBehavior, sleep_until},
};
use tokio_util::sync::{CancellationToken, DropGuard};

type Watched = HashMap<(TaskId, i64), watch::Sender<LeaseState>>;

#[derive(Clone, Copy)]
struct LeaseState {
    /// By the monotonic clock. Past it, another worker may have the task.
    ends: Instant,
    external_version: i64,
}

/// One lease as the heartbeats see it. Renewal stops when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct LeaseWatch(watch::Receiver<LeaseState>);

impl LeaseWatch {
    pub fn is_live(&self) -> bool {
        Instant::now() < self.0.borrow().ends
    }

    /// Returns when the lease has run out without being renewed.
    pub async fn lapsed(&self) {
        while self.is_live() {
            let ends = self.0.borrow().ends;
            sleep_until(ends).await;
        }
    }

    /// Returns when someone else has changed the task, or the lease is known to have ended.
    pub async fn news_since(&mut self, external_version: i64) {
        let _ = self.0.wait_for(|standing| standing.external_version > external_version).await;
    }
}

#[derive(Clone, Default)]
pub(crate) struct Leases(Arc<Mutex<Watched>>);

impl Leases {
    pub fn watch(&self, lease: &Lease) -> LeaseWatch {
        let snapshot = lease.snapshot();
        let standing = LeaseState {
            ends: snapshot.lease_ends.unwrap_or_else(Instant::now),
            external_version: snapshot.task.external_version,
        };
        let (sender, receiver) = watch::channel(standing);
        self.held().insert((snapshot.task.id, lease.epoch()), sender);
        LeaseWatch(receiver)
    }

    pub fn count(&self) -> usize {
        self.held().len()
    }

    /// Renews until the guard is dropped, on a thread of its own, so that nothing which a task does can delay that.
    pub fn keep_alive(&self, heartbeats: Heartbeats) -> std::io::Result<DropGuard> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (leases, stop) = (self.clone(), CancellationToken::new());
        let guard = stop.clone().drop_guard();
        let beat = move || runtime.block_on(stop.run_until_cancelled(leases.renew_for_ever(heartbeats)));
        std::thread::Builder::new().name("heartbeats".into()).spawn(beat).map(|_| guard)
    }

    async fn renew_for_ever(&self, heartbeats: Heartbeats) {
        let mut ticks = tokio::time::interval(heartbeats.interval());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            self.held().retain(|_, standing| !standing.is_closed());
            let asked: Vec<_> = self.held().keys().copied().collect();
            metrics::WORKER_TASKS.with_label_values(metrics::ONLY).set(asked.len() as f64);
            if asked.is_empty() {
                continue;
            }
            let renewals = match heartbeats.renew(&asked).await {
                Ok(renewals) => renewals,
                Err(error) => {
                    tracing::warn!("{error}");
                    continue;
                }
            };
            let renewals: HashMap<_, _> =
                renewals.into_iter().map(|renewal| ((renewal.task, renewal.epoch), renewal)).collect();
            let mut held = self.held();
            for lease in asked {
                match (renewals.get(&lease), held.get(&lease)) {
                    // Only news wakes the task. A later end is read when the earlier one comes.
                    (Some(renewal), Some(standing)) => {
                        let new = LeaseState { ends: renewal.ends, external_version: renewal.external_version };
                        standing.send_if_modified(|old| {
                            std::mem::replace(old, new).external_version != new.external_version
                        });
                    }
                    _ => drop(held.remove(&lease)),
                }
            }
        }
    }

    fn held(&self) -> MutexGuard<'_, Watched> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
