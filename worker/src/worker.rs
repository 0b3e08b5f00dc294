//! A worker's settings, and what all of its tasks share.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::Name;
use leasehold_outbound::http::Client;
use leasehold_store::Store;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{circuits::Circuits, heartbeat::Leases, mcp::servers::Servers, memory::Memory};

#[derive(Clone, Debug)]
pub struct Settings {
    /// For the record only. Two workers may share a name.
    pub name: String,
    pub queues: Vec<Name>,
    pub concurrency: usize,
    pub lease: Duration,
    /// How long a task may keep its slot before its next step goes through the queue.
    pub slice: Duration,
    pub poll: Duration,
    /// How long requests under way may take to finish after the worker is told to stop.
    pub drain: Duration,
    /// A write under way may take its tool's whole timeout instead.
    pub waits_for_writes: bool,
}

/// What all of a worker's tasks share.
pub(crate) struct Worker {
    pub settings: Settings,
    pub store: Store,
    pub http: Client,
    pub mcp: Servers,
    pub leases: Leases,
    pub circuits: Circuits,
    pub memory: Memory,
    /// By when every write that has been sent will have its reply or its timeout.
    pub writes_end: Mutex<Instant>,
    /// Start nothing new, and hand each task over as soon as it has nothing under way.
    pub draining: CancellationToken,
    /// Hand each task over now.
    pub drained: CancellationToken,
}

impl Worker {
    pub fn writes_end(&self) -> MutexGuard<'_, Instant> {
        self.writes_end.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps this worker on the list of live ones, until dropped.
    pub async fn stay_listed(&self, id: Uuid) {
        const EVERY: Duration = Duration::from_secs(5);
        loop {
            self.report(id, 3 * EVERY).await;
            tokio::time::sleep(EVERY).await;
        }
    }

    pub async fn report(&self, id: Uuid, lasts: Duration) {
        let Settings { name, queues, concurrency, .. } = &self.settings;
        let queues: Vec<_> = queues.iter().map(ToString::to_string).collect();
        if let Err(error) =
            self.store.report_worker(id, (name, &queues), (self.leases.count(), *concurrency), lasts).await
        {
            tracing::debug!("{error}");
        }
    }
}
