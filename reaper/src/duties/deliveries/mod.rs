//! Makes the deliveries to webhooks and channels. Each has its own few in flight, so a slow one delays only itself.

mod channel;
mod webhook;

use std::{collections::HashMap, sync::Arc};

use leasehold_base::id::Name;
use leasehold_definitions::{catalog::Catalog, receiver::Receiver};
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
};
use leasehold_store::{DeliveryAttempt, Result, Store};
use leasehold_telemetry::metrics;
use tokio::{sync::Notify, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::channel::ChannelDelivery;
use crate::reaper::Reaper;

const IN_FLIGHT_PER_WEBHOOK: usize = 32;
/// Slack takes about one message a second in a channel, and each refusal would use up a try.
const IN_FLIGHT_PER_CHANNEL: usize = 1;
/// An event carries its whole task, so a few large ones fill the room of many.
const BYTES_PER_WEBHOOK: usize = 4 << 20;

#[derive(Default)]
struct Senders {
    /// The requests, each of which gives its size, and those sizes added up.
    in_flight: HashMap<Name, (JoinSet<usize>, usize)>,
    /// A request has ended, so there is room for another.
    has_room: Arc<Notify>,
}

/// Once stopped, it waits for the requests in flight, each of which has a timeout.
pub(crate) async fn run(reaper: &Reaper, http: &Client, stop: &CancellationToken) {
    let mut senders = Senders::default();
    while !stop.is_cancelled() {
        if let Err(error) = senders.send_due(&reaper.store, http).await {
            tracing::debug!("{error}");
        }
        stop.run_until_cancelled(tokio::time::timeout(reaper.interval, senders.has_room.notified())).await;
    }
    for (requests, _) in senders.in_flight.into_values() {
        requests.join_all().await;
    }
}

impl Senders {
    async fn send_due(&mut self, store: &Store, http: &Client) -> Result<()> {
        let catalog = store.catalog().await?;
        for (name, to) in catalog.receivers() {
            let (requests, bytes) = self.in_flight.entry(name.clone()).or_default();
            while let Some(ended) = requests.try_join_next() {
                *bytes = if requests.is_empty() { 0 } else { *bytes - ended.unwrap_or(0) };
            }
            let most = if matches!(to, Receiver::Webhook(_)) { IN_FLIGHT_PER_WEBHOOK } else { IN_FLIGHT_PER_CHANNEL };
            let (room, free_bytes) = (most.saturating_sub(requests.len()), BYTES_PER_WEBHOOK.saturating_sub(*bytes));
            if room == 0 || free_bytes == 0 {
                continue;
            }
            for due in store.claim_deliveries(name, to, room, free_bytes).await? {
                *bytes += due.delivery.cloud_event.len();
                let (store, http, catalog, has_room) =
                    (store.clone(), http.clone(), catalog.clone(), self.has_room.clone());
                requests.spawn(async move {
                    if let Err(error) = deliver(&store, &http, &catalog, &due).await {
                        tracing::warn!("{error}; the event will be sent again");
                    }
                    has_room.notify_one();
                    due.delivery.cloud_event.len()
                });
            }
        }
        Ok(())
    }
}

async fn deliver(store: &Store, http: &Client, catalog: &Catalog, due: &DeliveryAttempt) -> Result<()> {
    let (name, mut secrets) = (&*due.delivery.webhook, Secrets::of(&due.delivery.about.tenant));
    let to = catalog.receiver(name).expect("it was claimed for this receiver");
    let posted = http::within(to.timeout(), async {
        match to {
            Receiver::Webhook(webhook) => webhook::post(http, webhook, due, &mut secrets).await,
            Receiver::Channel(channel) => {
                let public_url = catalog.public_url.as_deref();
                ChannelDelivery { store, http, channel, due, public_url, secrets: &mut secrets }.deliver().await
            }
        }
    });
    let posted = posted.await;
    metrics::WEBHOOK_DELIVERIES.with_label_values(&[name, if posted.is_ok() { "delivered" } else { "failed" }]).inc();
    match posted {
        Ok(()) => store.delivered(due).await,
        Err(fault) => {
            tracing::warn!(
                webhook = name,
                attempt = due.attempt,
                code = fault.failure.code,
                "an event was not delivered"
            );
            store.not_delivered(due, to, &secrets.redact_fault(fault)).await
        }
    }
}
