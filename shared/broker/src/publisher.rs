//! Publishes wake-ups, hints and lifecycle events, and waits for the broker to confirm them.

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use futures::future::try_join_all;
use lapin::{BasicProperties, Confirmation, options::BasicPublishOptions, types::ShortString};
use leasehold_base::{id::TaskId, json, queue::Queue};
use leasehold_engine::model::outbox::Outgoing;
use leasehold_store::OutboxRow;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    broker::{Broker, BrokerError, Dialer, Link, in_time, table},
    nudges,
};

const PERSISTENT: u8 = 2;

pub(crate) struct Publisher {
    broker: Broker,
    link: Link,
    /// The queues that it has declared, with when it last sent each a wake-up.
    woken: HashMap<Queue, Instant>,
}

impl Publisher {
    pub async fn connect(dialer: &mut Dialer) -> Result<Self, BrokerError> {
        let link = dialer.connect().await?;
        in_time(async { Ok(link.channel.confirm_select(Default::default()).await?) }).await?;
        Ok(Self { broker: dialer.broker.clone(), link, woken: HashMap::new() })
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

    /// Gives the rows that the broker has taken responsibility for. It refuses an event while a listener's queue is
    /// full or down, and that must hold up nothing else.
    pub async fn publish(&mut self, all: &[OutboxRow]) -> Result<Vec<Uuid>, BrokerError> {
        let _spans: Vec<_> = all.iter().filter_map(|row| self.span(&row.outgoing)).collect();
        let persistent = |media_type: &str| {
            BasicProperties::default().with_delivery_mode(PERSISTENT).with_content_type(media_type.into())
        };
        let (mut wake_ups, mut events, mut news) = (HashMap::new(), Vec::new(), Vec::new());
        for OutboxRow { id, outgoing, .. } in all {
            match outgoing {
                // One wake-up does for a whole batch: its taker claims all it can, and passes it on if that fills it.
                Outgoing::WakeUp { queue, task_id, traceparent } => {
                    _ = wake_ups.entry(queue).or_insert((*task_id, traceparent))
                }
                Outgoing::Event { kind, task_id, cloud_event } => {
                    news.extend(*task_id);
                    events.push((*id, kind, cloud_event));
                }
                Outgoing::Message { .. } => {}
            }
        }
        let mut to_nudge = Vec::new();
        for queue in wake_ups.keys() {
            match self.woken.insert((*queue).clone(), Instant::now()) {
                None => self.broker.declare_work_queue(&self.link.channel, queue).await?,
                Some(last) if last.elapsed() >= nudges::QUIET => to_nudge.push(self.broker.work_queue(queue)),
                Some(_) => {}
            }
        }

        let this = &*self;
        let wake_ups = wake_ups.into_iter().map(|(queue, (task_id, traceparent))| async move {
            let headers = traceparent.as_ref().map(|value| table([("traceparent", value)])).unwrap_or_default();
            let (properties, body) =
                (persistent("application/json").with_headers(headers), json::encode(&WakeUpBody { task_id }));
            let is_taken = this.send("".into(), this.broker.work_queue(queue), &body, properties).await?;
            is_taken.then_some(()).ok_or(BrokerError::Other("a wake-up was refused, or had no queue to go to"))
        });
        let hint = (!news.is_empty()).then_some(async move {
            this.send(this.broker.hints(), "".into(), &json::encode(&news), BasicProperties::default()).await
        });
        let events = events.into_iter().map(|(id, kind, body)| async move {
            let properties = persistent("application/cloudevents+json");
            let is_taken = this.send(this.broker.events(), kind.as_str().into(), body, properties).await?;
            Ok((!is_taken).then_some(id))
        });
        let nudges =
            to_nudge.into_iter().map(|key| this.send(this.broker.nudges(), key, "", BasicProperties::default()));
        let (.., refused) =
            futures::try_join!(try_join_all(nudges), try_join_all(wake_ups), try_join_all(hint), try_join_all(events))?;
        let refused: HashSet<_> = refused.into_iter().flatten().collect();
        if !refused.is_empty() {
            tracing::warn!(count = refused.len(), "a listener's queue is full or down, so events stay in the outbox");
        }
        Ok(all.iter().map(|row| row.id).filter(|id| !id.is_nil() && !refused.contains(id)).collect())
    }

    /// Says whether the broker took it.
    async fn send(
        &self,
        exchange: ShortString,
        key: ShortString,
        body: &str,
        properties: BasicProperties,
    ) -> Result<bool, BrokerError> {
        // Nobody need listen to an exchange, but a message for a queue that has been deleted must not count as sent.
        let options = BasicPublishOptions { mandatory: exchange.as_str().is_empty(), immediate: false };
        let confirmation = self.link.channel.basic_publish(exchange, key, options, body.as_bytes(), properties).await?;
        Ok(matches!(confirmation.await?, Confirmation::Ack(None)))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WakeUpBody {
    pub task_id: TaskId,
}
