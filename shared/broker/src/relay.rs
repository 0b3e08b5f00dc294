//! Makes outbox rows take effect, off the path of whoever committed them.
//!
//! The relay may drop any row that it cannot deal with now. The row is still in Postgres, and a reaper brings it back.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::StreamExt;
use leasehold_engine::model::outbox::Outgoing;
use leasehold_store::{OutboxRow, Store};
use leasehold_telemetry::metrics;
use tokio::sync::broadcast;
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use crate::{
    broker::{Broker, Dialer, in_time},
    deltas::{self, TextDelta},
    publisher::Publisher,
};

const BATCH: usize = 1024;
const BACKLOG: usize = 16 * BATCH;
/// Tasks that are delivered to at once. Each takes a connection while it lasts.
const DELIVERIES: usize = 4;
/// How long a process that is stopping spends on its last rows.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Relay {
    store: Store,
    broker: Option<Broker>,
    to_broker: Sender<OutboxRow>,
    to_tasks: Sender<OutboxRow>,
    deltas: broadcast::Sender<TextDelta>,
    is_connected: Arc<AtomicBool>,
    /// The last wake-up for some queue was not confirmed.
    is_refused: Arc<AtomicBool>,
    /// Cancelled in this order, so that each stage empties into the next.
    stages: [(CancellationToken, TaskTracker); 2],
}

impl Relay {
    /// `committed` is the receiver that came with the store.
    pub fn start(store: Store, broker: Option<Broker>, committed: Receiver<OutboxRow>) -> Self {
        let ((to_broker, for_broker), (to_tasks, for_tasks)) = (mpsc::channel(BACKLOG), mpsc::channel(BACKLOG));
        let relay = Self {
            store,
            broker,
            to_broker,
            to_tasks,
            deltas: broadcast::Sender::new(BACKLOG),
            is_connected: Arc::default(),
            is_refused: Arc::default(),
            stages: Default::default(),
        };
        let [(_, sorting), (_, sending)] = &relay.stages;
        sorting.spawn(relay.clone().sort(committed));
        sending.spawn(relay.clone().deliver(for_tasks));
        match relay.broker.clone() {
            Some(broker) => drop(sending.spawn(relay.clone().publish(Dialer::new(broker, "publishing"), for_broker))),
            None => tracing::info!("no broker is configured (LEASEHOLD_AMQP_URL), so work is found by polling"),
        }
        if let Some(broker) = relay.broker.clone() {
            tokio::spawn(deltas::publish(Dialer::new(broker, "deltas"), relay.deltas.subscribe()));
        }
        relay
    }

    /// It never waits.
    pub fn publish_delta(&self, deltas: TextDelta) {
        let _ = self.deltas.send(deltas);
    }

    /// What this process's own planners say, for an API that has no broker.
    pub fn own_deltas(&self) -> broadcast::Receiver<TextDelta> {
        self.deltas.subscribe()
    }

    pub fn broker(&self) -> Option<&Broker> {
        self.broker.as_ref()
    }

    /// Whether the broker is there, and its work queues take messages.
    pub fn is_working(&self) -> bool {
        self.is_connected() && !self.is_refused.load(Ordering::Relaxed)
    }

    fn is_connected(&self) -> bool {
        self.is_connected.load(Ordering::Relaxed)
    }

    fn set_connected(&self, is_connected: bool) {
        self.is_connected.store(is_connected, Ordering::Relaxed);
        metrics::BROKER_CONNECTED.with_label_values(metrics::ONLY).set(is_connected.into());
    }

    /// Takes on some rows that their authors left behind, and says whether there may be more.
    pub async fn take_leftovers(&self) -> leasehold_store::Result<bool> {
        let has_room = |lane: &Sender<_>| lane.capacity() >= BATCH;
        if !has_room(&self.to_tasks) {
            return Ok(false);
        }
        let rows = self.store.claim_leftovers(BATCH, self.is_connected() && has_room(&self.to_broker)).await?;
        let is_full = rows.len() == BATCH;
        rows.into_iter().for_each(|row| self.route(row));
        Ok(is_full)
    }

    /// Gives the rows in hand a moment to go out.
    pub async fn stop(&self) {
        let drain = async {
            for (stop, tasks) in &self.stages {
                stop.cancel();
                tasks.close();
                tasks.wait().await;
            }
        };
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, drain).await;
    }

    /// Publishes something that has no row.
    pub fn send(&self, outgoing: Outgoing) {
        self.route(OutboxRow::new(Uuid::nil(), outgoing));
    }

    fn route(&self, row: OutboxRow) {
        let _ = if row.recipient().is_some() { &self.to_tasks } else { &self.to_broker }.try_send(row);
    }

    /// Fills `rows`, and says false once the stage has been stopped and has nothing left.
    async fn next(&self, stage: usize, lane: &mut Receiver<OutboxRow>, rows: &mut Vec<OutboxRow>) -> bool {
        tokio::select! {
            biased;
            count = lane.recv_many(rows, BATCH) => count > 0,
            () = self.stages[stage].0.cancelled() => false,
        }
    }

    async fn sort(self, mut committed: Receiver<OutboxRow>) {
        let mut rows = Vec::new();
        while self.next(0, &mut committed, &mut rows).await {
            rows.drain(..).for_each(|row| self.route(row));
        }
    }

    async fn deliver(self, mut lane: Receiver<OutboxRow>) {
        let mut rows = Vec::new();
        while self.next(1, &mut lane, &mut rows).await {
            let recipients: BTreeSet<_> = rows.drain(..).filter_map(|row| row.recipient()).collect();
            let store = &self.store;
            let deliver = |task| async move {
                if let Err(error) = store.deliver(task).await {
                    tracing::warn!(%task, "{error}");
                }
            };
            futures::stream::iter(recipients).for_each_concurrent(DELIVERIES, deliver).await;
        }
    }

    async fn publish(self, mut dialer: Dialer, mut lane: Receiver<OutboxRow>) {
        const CHECK_IDLE_LINK: Duration = Duration::from_secs(1);
        let (mut rows, mut unconfirmed) = (Vec::new(), BTreeMap::new());
        self.set_connected(false);
        while !self.stages[1].0.is_cancelled() || !lane.is_empty() {
            let mut publisher = match Publisher::connect(&mut dialer).await {
                Ok(publisher) => publisher,
                Err(error) => {
                    dialer.failed(&error);
                    rows.clear();
                    while lane.try_recv().is_ok() {}
                    continue;
                }
            };
            self.set_connected(true);
            // Rows that are still here failed on the last link, which may simply have died while idle.
            let mut is_second_try = !rows.is_empty();
            while publisher.is_connected() {
                if rows.is_empty() {
                    let waited = tokio::time::timeout(CHECK_IDLE_LINK, self.next(1, &mut lane, &mut rows)).await;
                    if waited == Ok(false) {
                        return;
                    }
                    // Only another wake-up shows that a queue takes them again, and one too many does no harm.
                    if rows.is_empty() {
                        rows.extend(unconfirmed.values().cloned().map(|wake_up| OutboxRow::new(Uuid::nil(), wake_up)));
                    }
                }
                let published = in_time(publisher.publish(&rows)).await;
                for row in &rows {
                    match (&row.outgoing, &published) {
                        (Outgoing::WakeUp { queue, .. }, Ok(_)) => drop(unconfirmed.remove(queue)),
                        (Outgoing::WakeUp { queue, .. }, Err(_)) => {
                            drop(unconfirmed.insert(queue.clone(), row.outgoing.clone()))
                        }
                        _ => {}
                    }
                }
                self.is_refused.store(!unconfirmed.is_empty(), Ordering::Relaxed);
                match published {
                    Ok(published) => self.delete(published),
                    Err(error) => {
                        dialer.failed(&error);
                        rows.retain(|_| !is_second_try);
                        break;
                    }
                }
                dialer.succeeded();
                is_second_try = false;
                rows.clear();
            }
            self.set_connected(false);
        }
    }

    /// Beside the publishing, so that the next wake-up does not wait for this commit.
    fn delete(&self, ids: Vec<Uuid>) {
        if !ids.is_empty() {
            let store = self.store.clone();
            self.stages[1].1.spawn(async move {
                if let Err(error) = store.delete_published(ids).await {
                    tracing::warn!("{error}; they will be published again");
                }
            });
        }
    }
}
