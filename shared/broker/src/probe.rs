//! Asks the broker how it stands, for metrics and for `doctor`.

use lapin::options::QueueDeclareOptions;

use leasehold_base::{
    id::{Name, TaskId},
    queue::Queue,
};
use leasehold_engine::model::outbox::Outgoing;
use leasehold_store::OutboxRow;
use uuid::Uuid;

use crate::{
    broker::{Broker, BrokerError, Dialer, Link, in_time},
    publisher::Publisher,
};

pub struct Probe {
    dialer: Dialer,
    link: Option<Link>,
}

impl Probe {
    pub fn new(broker: Broker) -> Self {
        Self { dialer: Dialer::new(broker, "measuring"), link: None }
    }

    /// How many messages are in the broker's dead-letter queue, or why no node would say.
    pub async fn dead_letters(&mut self) -> Result<u32, String> {
        let mut errors = Vec::new();
        for _ in 0..self.dialer.broker.node_count() {
            match self.ask().await {
                Ok(count) => return Ok(count),
                Err(error) => errors.push(format!("cannot use RabbitMQ at {}: {error}", self.dialer.address())),
            }
            self.dialer.next_node();
        }
        Err(errors.join("; "))
    }

    /// Sends the queue a wake-up, which does no harm, and says why it was not confirmed.
    pub async fn wake(&mut self, queue: &Name) -> Result<(), String> {
        let wake_up =
            Outgoing::WakeUp { queue: Queue::Named(queue.clone()), task_id: TaskId(Uuid::nil()), traceparent: None };
        let publish = async {
            let mut publisher = Publisher::connect(&mut self.dialer).await?;
            in_time(publisher.publish(&[OutboxRow::new(Uuid::nil(), wake_up)])).await
        };
        publish.await.map(drop).map_err(|error| error.to_string())
    }

    async fn ask(&mut self) -> Result<u32, BrokerError> {
        let link = match self.link.take() {
            Some(link) => link,
            None => self.dialer.connect().await?,
        };
        let (name, passive) =
            (self.dialer.broker.dead_letters(), QueueDeclareOptions { passive: true, ..Default::default() });
        let queue = in_time(async { Ok(link.channel.queue_declare(name, passive, Default::default()).await?) }).await?;
        self.link = Some(link);
        Ok(queue.message_count())
    }
}
