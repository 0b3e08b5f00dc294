//! Publishes wake-ups and lifecycle events, and waits for the broker to confirm them.

use std::collections::HashSet;

use lapin::{BasicProperties, Confirmation, options::BasicPublishOptions};
use leasehold_domain::{change::Outgoing, id::Name, json};
use leasehold_store::OutboxRow;

use crate::{
    broker::{Broker, Dialer, Link, Trouble, in_time, table},
    wake_ups::Body,
};

const PERSISTENT: u8 = 2;

pub(crate) struct Publisher {
    broker: Broker,
    link: Link,
    declared: HashSet<Name>,
}

impl Publisher {
    pub async fn connect(dialer: &mut Dialer) -> Result<Self, Trouble> {
        let link = dialer.connect().await?;
        in_time(async { Ok(link.channel.confirm_select(Default::default()).await?) }).await?;
        Ok(Self { broker: dialer.broker.clone(), link, declared: HashSet::new() })
    }

    pub fn is_connected(&self) -> bool {
        self.link.channel.status().connected()
    }

    /// Each wake-up is part of its own task's trace, even where one message stands for several.
    fn span(&self, outgoing: &Outgoing) -> Option<tracing::Span> {
        let Outgoing::WakeUp { queue, traceparent: traceparent @ Some(_), .. } = outgoing else { return None };
        let name = self.broker.work_queue(queue);
        let span = tracing::info_span!(
            target: leasehold_telemetry::TRACE_ONLY,
            "send",
            otel.name = format!("send {name}"),
            otel.kind = "producer",
            messaging.system = "rabbitmq",
            messaging.destination.name = name.as_str()
        );
        leasehold_telemetry::join(&span, traceparent.as_deref());
        Some(span)
    }

    /// Succeeds only if the broker has taken responsibility for all of them.
    pub async fn publish(&mut self, all: &[OutboxRow]) -> Result<(), Trouble> {
        let channel = &self.link.channel;
        let (mut woken, mut confirms) = (HashSet::new(), Vec::new());
        let _spans: Vec<_> = all.iter().filter_map(|row| self.span(&row.outgoing)).collect();
        for OutboxRow { outgoing, .. } in all {
            let properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
            let (exchange, key, body, properties) = match outgoing {
                // One wake-up does for a whole batch: its taker claims all it can, and passes it on if that fills it.
                Outgoing::WakeUp { queue, task_id, traceparent } if woken.insert(queue) => {
                    if self.declared.insert(queue.clone()) {
                        self.broker.declare_work_queue(channel, queue).await?;
                    }
                    let headers = traceparent.as_ref().map(|value| table([("traceparent", value)])).unwrap_or_default();
                    let properties = properties.with_content_type("application/json".into()).with_headers(headers);
                    ("".into(), self.broker.work_queue(queue), json::encode(&Body { task_id: *task_id }), properties)
                }
                Outgoing::Event { kind, task_id, cloud_event } => {
                    let headers = task_id.map(|id| table([("task_id", &id.to_string())])).unwrap_or_default();
                    let properties =
                        properties.with_content_type("application/cloudevents+json".into()).with_headers(headers);
                    (self.broker.events(), kind.as_str().into(), cloud_event.clone(), properties)
                }
                _ => continue,
            };
            // Nobody need listen to events, but a wake-up for a queue that has been deleted must not count as sent.
            let options =
                BasicPublishOptions { mandatory: matches!(outgoing, Outgoing::WakeUp { .. }), immediate: false };
            confirms.push(async move {
                match channel.basic_publish(exchange, key, options, body.as_bytes(), properties).await?.await? {
                    Confirmation::Ack(None) => Ok(()),
                    _ => Err(Trouble::Other("a message was refused, or had no queue to go to")),
                }
            });
        }
        futures::future::try_join_all(confirms).await.map(drop)
    }
}
