//! The metrics that describe the whole installation. Every reaper reports the same ones.

use leasehold_broker::Probe;
use leasehold_definitions::destination::{Destination, DestinationKind};
use leasehold_engine::{access::Visibility, model::review::ReviewKind};
use leasehold_store::{Result, Store};
use leasehold_telemetry::metrics::{self, ONLY};
use leasehold_wire::bulk::ReviewFilter;

use crate::reaper::Reaper;

/// Counting a long backlog takes a moment, and scrapes are further apart than this anyway.
const INTERVALS_PER_MEASURE: u32 = 5;

/// Runs until dropped.
pub(crate) async fn run(reaper: &Reaper) {
    let pause = || tokio::time::sleep(reaper.interval * INTERVALS_PER_MEASURE);
    let database = async {
        loop {
            if let Err(error) = measure(&reaper.store).await {
                tracing::debug!("{error}");
            }
            pause().await;
        }
    };
    let broker = async {
        let Some(mut probe) = reaper.relay.broker().cloned().map(Probe::new) else { return };
        loop {
            if let Ok(count) = probe.dead_letters().await {
                metrics::BROKER_DEAD_LETTERS.with_label_values(ONLY).set(count.into());
            }
            pause().await;
        }
    };
    if reaper.is_measured {
        tokio::join!(database, broker);
    }
}

async fn measure(store: &Store) -> Result<()> {
    let (queues, health) = (store.queues().await?, store.health().await?);
    let groups = store.review_groups(&Visibility { tenant: None, owner: None }, &ReviewFilter::default()).await?;

    // A queue that has gone must not keep its last figures.
    let by_queue = [&metrics::TASKS_RUNNABLE, &metrics::TASKS_RUNNING, &metrics::BACKLOG_AGE, &metrics::WORKERS];
    by_queue.iter().for_each(|gauge| gauge.reset());
    for load in queues {
        let figures = [load.runnable as f64, load.running as f64, load.backlog_seconds, load.workers as f64];
        by_queue.iter().zip(figures).for_each(|(gauge, figure)| gauge.with_label_values(&[&load.queue]).set(figure));
    }
    for kind in ReviewKind::ALL {
        let of_kind = || groups.iter().filter(|group| group.kind == *kind);
        let age = of_kind().map(|group| (health.now - group.oldest).as_seconds_f64()).fold(0.0, f64::max);
        metrics::REVIEWS_OPEN
            .with_label_values(&[kind.as_str()])
            .set(of_kind().map(|group| group.count).sum::<i64>() as f64);
        metrics::REVIEW_AGE.with_label_values(&[kind.as_str()]).set(age);
    }
    let open_circuits = unavailable(store).await?.into_iter().filter(|destination| destination.tenant.is_none());
    let defined = Destination::all(&*store.catalog().await?).into_iter().map(|it| (it, 0.0));
    metrics::DESTINATIONS_DOWN.reset();
    for (it, value) in defined.chain(open_circuits.map(|it| (it, 1.0))) {
        metrics::DESTINATIONS_DOWN.with_label_values(&[it.kind.as_str(), &it.name]).set(value);
    }
    metrics::OUTBOX_ROWS.with_label_values(ONLY).set(health.outbox_rows as f64);
    metrics::OUTBOX_LAG.with_label_values(ONLY).set(health.outbox_lag_seconds);
    metrics::UNSETTLED_WRITES.with_label_values(ONLY).set(health.reconciling_writes as f64);
    metrics::OLDEST_SNAPSHOT_AGE.with_label_values(ONLY).set(health.snapshot_seconds);
    Ok(())
}

/// An app has no circuit. One that nobody needs may well be switched off.
async fn unavailable(store: &Store) -> Result<Vec<Destination>> {
    let away = store.all_apps().await?.into_iter().filter(|app| app.connections.is_empty() && app.waiting > 0);
    let away = away.map(|app| Destination::new(DestinationKind::App, &app.name));
    Ok(store.open_circuits().await?.into_iter().chain(away).collect())
}
