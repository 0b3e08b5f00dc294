//! A worker's settings, and what all of its tasks share.

use std::{
    net::SocketAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::Name;
use leasehold_outbound::http::Client;
use leasehold_store::Store;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{apps::registry::Apps, circuits::Circuits, heartbeat::Leases, mcp::servers::Servers, memory::MemoryBudget};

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
    pub id: Uuid,
    pub settings: Settings,
    /// Where it takes apps' connections.
    pub listens: Option<SocketAddr>,
    pub apps: Apps,
    pub store: Store,
    pub relay: leasehold_broker::Relay,
    pub http: Client,
    pub mcp: Servers,
    pub leases: Leases,
    pub circuits: Circuits,
    pub memory: MemoryBudget,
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
    pub async fn stay_listed(&self) {
        const EVERY: Duration = Duration::from_secs(5);
        loop {
            let was_draining = self.draining.is_cancelled();
            self.report(3 * EVERY).await;
            tokio::select! {
                () = tokio::time::sleep(EVERY) => {}
                () = self.draining.cancelled(), if !was_draining => {}
            }
        }
    }

    pub async fn report(&self, lasts: Duration) {
        let listens = self.listens.filter(|_| !self.draining.is_cancelled());
        let Settings { name, queues, concurrency, .. } = &self.settings;
        let queues: Vec<_> = queues.iter().map(ToString::to_string).collect();
        if let Err(error) = self
            .store
            .report_worker(self.id, (name, &queues), (self.leases.count(), *concurrency), listens, lasts)
            .await
        {
            tracing::debug!("{error}");
        }
    }
}
