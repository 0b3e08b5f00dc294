//! The worker: claims tasks, keeps their leases alive, and runs their planners and tools one step at a time.

mod claims;
mod errand;
mod heartbeat;
mod observe;
mod planner;
mod run;
mod throttles;
mod tool;

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use leasehold_dispatch::Relay;
use leasehold_domain::id::Name;
use leasehold_outbound::http::Client;
use leasehold_store::Store;
use leasehold_telemetry::metrics;
use tokio_util::sync::CancellationToken;
pub use tool::mcp::list_tools;
use uuid::Uuid;

use crate::{heartbeat::Leases, tool::mcp::Servers};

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
}

/// What all of a worker's tasks share.
struct Worker {
    settings: Settings,
    store: Store,
    http: Client,
    mcp: Servers,
    leases: Leases,
    /// Start nothing new, and hand each task over as soon as it has nothing under way.
    draining: CancellationToken,
    /// Hand each task over now.
    drained: CancellationToken,
}

/// Returns once `stop` has been cancelled and every task has been handed over.
pub async fn run(store: Store, relay: Relay, settings: Settings, stop: CancellationToken) -> reqwest::Result<()> {
    let http = Client::new()?;
    metrics::WORKER_SLOTS.with_label_values(metrics::ONLY).add(settings.concurrency as f64);
    let (mcp, heartbeats) = (Servers::new(http.clone()), store.heartbeats(settings.lease));
    let worker = Arc::new(Worker {
        settings,
        store,
        http,
        mcp,
        leases: Leases::default(),
        draining: stop,
        drained: CancellationToken::new(),
    });
    let id = Uuid::now_v7();
    // On a task of its own, so that nothing which the claim loop waits for can delay a heartbeat.
    let upkeep = tokio::spawn({
        let worker = worker.clone();
        async move { tokio::join!(worker.leases.keep_alive(heartbeats), worker.mcp.close_idle(), worker.stay_listed(id)) }
    });
    claims::run(&worker, relay).await;
    upkeep.abort();
    tokio::join!(
        worker.mcp.close_all(),
        tokio::time::timeout(Duration::from_secs(1), worker.report(id, Duration::ZERO)).map(drop)
    );
    Ok(())
}

impl Worker {
    /// Keeps this worker on the list of live ones, until dropped.
    async fn stay_listed(&self, id: Uuid) {
        const EVERY: Duration = Duration::from_secs(5);
        loop {
            self.report(id, 3 * EVERY).await;
            tokio::time::sleep(EVERY).await;
        }
    }

    async fn report(&self, id: Uuid, lasts: Duration) {
        let Settings { name, queues, concurrency, .. } = &self.settings;
        let queues: Vec<_> = queues.iter().map(ToString::to_string).collect();
        if let Err(error) =
            self.store.report_worker(id, (name, &queues), (self.leases.count(), *concurrency), lasts).await
        {
            tracing::debug!("{error}");
        }
    }
}
