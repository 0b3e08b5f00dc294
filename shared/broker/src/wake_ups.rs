//! A worker's subscription to its queues. A wake-up names a task, but means "there is work on this queue".

use futures::{StreamExt, stream::select_all};
use lapin::{
    message::Delivery,
    options::{BasicCancelOptions, BasicRejectOptions},
};
use leasehold_base::id::{Name, TaskId};
use leasehold_engine::model::outbox::Outgoing;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    broker::{BrokerError, Dialer, Link, in_time},
    publisher::WakeUpBody,
    relay::Relay,
};

/// Wake-ups that a worker holds at most, on each queue. One claim answers them all.
const PREFETCH: u16 = 128;

pub struct WakeUp {
    queue: Name,
    /// None for the one that a new connection makes up, since real ones may have been lost meanwhile.
    message: Option<(TaskId, Delivery)>,
}

pub struct WakeUps {
    relay: Relay,
    external_version: mpsc::Receiver<WakeUp>,
    is_listening: watch::Sender<bool>,
    _subscription: Option<AbortOnDropHandle<()>>,
}

impl WakeUps {
    /// Without a broker, none ever comes.
    pub fn subscribe(relay: Relay, queues: Vec<Name>) -> Self {
        let (sender, external_version) = mpsc::channel(PREFETCH.into());
        let (is_listening, listening) = watch::channel(true);
        let subscription = relay.broker().cloned().map(|broker| {
            let subscription = Subscription { dialer: Dialer::new(broker, "wake-ups"), queues, sender, listening };
            AbortOnDropHandle::new(tokio::spawn(subscription.run()))
        });
        Self { relay, external_version, is_listening, _subscription: subscription }
    }

    /// Waits for at least one, and adds all that have come.
    pub async fn receive(&mut self, held: &mut Vec<WakeUp>) {
        if self.external_version.recv_many(held, PREFETCH.into()).await == 0 {
            std::future::pending().await
        }
    }

    /// A worker with no free slot stops consuming, so that the broker gives new wake-ups to the others.
    pub fn listen(&self, wanted: bool) {
        self.is_listening.send_if_modified(|listening| std::mem::replace(listening, wanted) != wanted);
    }

    /// Acknowledges them. With `pass_on`, work may be left, so one for each queue is published anew: putting it back
    /// would count toward the queue's delivery limit.
    pub fn finish(&self, held: Vec<WakeUp>, pass_on: bool) {
        let mut deliveries = Vec::new();
        for WakeUp { queue, message } in held {
            let Some((task_id, delivery)) = message else { continue };
            if pass_on {
                self.relay.send(Outgoing::WakeUp { queue, task_id, traceparent: None });
            }
            deliveries.push(delivery);
        }
        if !deliveries.is_empty() {
            // If this fails the channel is gone, and the broker delivers them again.
            tokio::spawn(async move {
                let acks = deliveries.iter().map(|delivery| delivery.ack(Default::default()));
                let _ = in_time(async { Ok(futures::future::try_join_all(acks).await?) }).await;
            });
        }
    }
}

struct Subscription {
    dialer: Dialer,
    queues: Vec<Name>,
    sender: mpsc::Sender<WakeUp>,
    listening: watch::Receiver<bool>,
}

impl Subscription {
    async fn run(mut self) {
        loop {
            let Err(trouble) = self.connect_and_consume().await;
            self.dialer.failed(&trouble);
        }
    }

    async fn connect_and_consume(&mut self) -> Result<std::convert::Infallible, BrokerError> {
        let link = self.dialer.connect().await?;
        let prepare = async {
            for queue in &self.queues {
                self.dialer.broker.declare_work_queue(&link.channel, queue).await?;
            }
            Ok(link.channel.basic_qos(PREFETCH, Default::default()).await?)
        };
        in_time(prepare).await?;
        for queue in self.queues.clone() {
            let _ = self.sender.send(WakeUp { queue, message: None }).await;
        }
        loop {
            let _ = self.listening.wait_for(|wanted| *wanted).await;
            self.consume(&link).await?;
        }
    }

    /// Returns once the worker has stopped listening and what was on its way has been handed over.
    async fn consume(&mut self, Link { channel, .. }: &Link) -> Result<(), BrokerError> {
        let (mut streams, mut tags) = (Vec::new(), Vec::new());
        for queue in self.queues.clone() {
            let name = self.dialer.broker.work_queue(&queue);
            let consumer = in_time(async {
                Ok(channel.basic_consume(name, "".into(), Default::default(), Default::default()).await?)
            });
            let consumer = consumer.await?;
            tags.push(consumer.tag());
            // The last item marks the stream's end, which is how the broker says that the queue was deleted.
            streams.push(
                consumer.map(move |delivery| Some((queue.clone(), delivery))).chain(futures::stream::iter([None])),
            );
        }
        self.dialer.succeeded();
        let mut deliveries = select_all(streams);
        loop {
            let next = tokio::select! {
                next = deliveries.next() => next.flatten(),
                () = async { drop(self.listening.wait_for(|wanted| !*wanted).await) } => break,
            };
            let (queue, delivery) = next.ok_or(BrokerError::Other("the subscription was ended"))?;
            self.hand_over(queue, delivery?).await?;
        }
        in_time(async {
            for tag in tags {
                channel.basic_cancel(tag, BasicCancelOptions::default()).await?;
            }
            while let Some(next) = deliveries.next().await {
                if let Some((queue, delivery)) = next {
                    self.hand_over(queue, delivery?).await?;
                }
            }
            Ok(())
        })
        .await
    }

    async fn hand_over(&self, queue: Name, delivery: Delivery) -> Result<(), BrokerError> {
        match serde_json::from_slice(&delivery.data) {
            Ok(WakeUpBody { task_id }) => {
                drop(self.sender.send(WakeUp { queue, message: Some((task_id, delivery)) }).await)
            }
            Err(error) => {
                tracing::error!(%queue, "a message that is no wake-up was moved to the broker's dead-letter queue: {error}");
                in_time(async { Ok(delivery.reject(BasicRejectOptions { requeue: false }).await?) }).await?;
            }
        }
        Ok(())
    }
}
