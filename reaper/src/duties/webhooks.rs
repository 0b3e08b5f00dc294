//! Posts events to webhooks. Each has its own few requests in flight, so a slow one delays only itself.

use std::{collections::HashMap, sync::Arc};

use leasehold_base::{fault::Fault, id::Name};
use leasehold_definitions::{definition::Kind, webhook::Webhook};
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
    signing,
};
use leasehold_store::{DeliveryAttempt, Result, Store};
use leasehold_telemetry::metrics;
use tokio::{sync::Notify, task::JoinSet};
use tokio_util::sync::CancellationToken;

use crate::reaper::Reaper;

const IN_FLIGHT_PER_WEBHOOK: usize = 32;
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
        for (name, (_, webhook)) in catalog.names(Kind::Webhook).filter_map(|name| Some((name, catalog.webhook(name)?)))
        {
            let (requests, bytes) = self.in_flight.entry(name.clone()).or_default();
            while let Some(ended) = requests.try_join_next() {
                *bytes = if requests.is_empty() { 0 } else { *bytes - ended.unwrap_or(0) };
            }
            let (room, free_bytes) = (IN_FLIGHT_PER_WEBHOOK - requests.len(), BYTES_PER_WEBHOOK.saturating_sub(*bytes));
            if room == 0 || free_bytes == 0 {
                continue;
            }
            for due in store.claim_deliveries(name, webhook, room, free_bytes).await? {
                *bytes += due.delivery.cloud_event.len();
                let (store, http, webhook, has_room) =
                    (store.clone(), http.clone(), webhook.clone(), self.has_room.clone());
                requests.spawn(async move {
                    if let Err(error) = deliver(&store, &http, &webhook, &due).await {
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

async fn deliver(store: &Store, http: &Client, webhook: &Webhook, due: &DeliveryAttempt) -> Result<()> {
    let (name, mut secrets) = (&*due.delivery.webhook, Secrets::of(&due.delivery.about.tenant));
    let posted = http::within(webhook.timeout, post(http, webhook, due, &mut secrets)).await;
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
            store.not_delivered(due, webhook, &secrets.redact_fault(fault)).await
        }
    }
}

async fn post(http: &Client, webhook: &Webhook, due: &DeliveryAttempt, secrets: &mut Secrets) -> Result<(), Fault> {
    let (id, body) = (due.delivery.event_id.to_string(), &due.delivery.cloud_event);
    let mut headers =
        vec![("content-type".into(), "application/cloudevents+json".into()), ("webhook-id".into(), id.clone())];
    let tenant = serde_json::Value::from(&*due.delivery.about.tenant);
    headers.extend(secrets.fill(&webhook.headers, &[("tenant", (&tenant).into())]).await?);
    if let Some(secret) = &webhook.signing_secret {
        headers.extend(signing::sign(&secrets.reveal(secret).await?, &id, due.now, body.as_bytes())?);
    }
    let mut request = reqwest::Request::new(reqwest::Method::POST, webhook.url.0.clone());
    *request.body_mut() = Some(body.clone().into());
    let response = http.send(request, headers).await?;
    if response.status().is_success() {
        return Ok(());
    }
    // The body is left out: the receiver serves all tenants, and the review is one tenant's to read.
    let fault = Fault::uncertain("refused", format!("HTTP {}", response.status().as_u16()));
    Err(fault.retry_after(http::retry_after(response.headers(), due.now)))
}
