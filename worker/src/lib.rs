//! The worker: claims tasks, keeps their leases alive, and runs their planners and tools one step at a time.

mod apps;
mod circuits;
mod claims;
mod connect;
mod deltas;
mod files;
mod heartbeat;
mod late_reply;
mod mcp;
mod memory;
mod observe;
mod perform;
mod planner;
mod retry;
mod run;
mod target;
mod throttles;
mod tool;
mod work_item;
mod worker;

use std::{sync::Arc, time::Duration};

use futures::future::OptionFuture;
use leasehold_broker::Relay;
use leasehold_outbound::http::Client;
use leasehold_store::Store;
use leasehold_telemetry::metrics;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    apps::registry::Apps, circuits::Circuits, heartbeat::Leases, mcp::servers::Servers, memory::MemoryBudget,
    worker::Worker,
};

pub use mcp::listing::list_tools;
pub use worker::Settings;

/// Returns once `stop` has been cancelled and every task has been handed over. Apps connect at `listener`.
pub async fn run(
    store: Store,
    relay: Relay,
    settings: Settings,
    listener: Option<TcpListener>,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let id = Uuid::now_v7();
    let http = Client::new()?;
    metrics::WORKER_SLOTS.with_label_values(metrics::ONLY).add(settings.concurrency as f64);
    let (mcp, heartbeats) = (Servers::new(http.clone()), store.heartbeats(settings.lease));
    let leases = Leases::default();
    let _beating = leases.keep_alive(heartbeats)?;
    let worker = Arc::new(Worker {
        id,
        relay: relay.clone(),
        listens: listener.as_ref().map(TcpListener::local_addr).transpose()?,
        apps: Apps::new(store.clone(), (id, settings.name.clone())),
        circuits: Circuits::new(store.clone()),
        memory: MemoryBudget::new(settings.concurrency),
        writes_end: tokio::time::Instant::now().into(),
        settings,
        store,
        http,
        mcp,
        leases,
        draining: stop,
        drained: CancellationToken::new(),
    });
    worker.circuits.refresh().await;
    let upkeep = tokio::spawn({
        let worker = worker.clone();
        async move {
            let listening = OptionFuture::from(listener.map(|listener| connect::listen(worker.clone(), listener)));
            let reporting = async { tokio::join!(worker.stay_listed(), worker.apps.stay_reported()) };
            tokio::join!(worker.circuits.keep_fresh(), worker.mcp.close_idle(), listening, reporting)
        }
    });
    claims::run(&worker, relay).await;
    upkeep.abort();
    worker.apps.all().iter().for_each(|connection| connection.close());
    let sign_off = async { tokio::join!(worker.report(Duration::ZERO), worker.apps.note_change()) };
    let _ = tokio::join!(worker.mcp.close_all(), tokio::time::timeout(Duration::from_secs(1), sign_off));
    Ok(())
}
