//! A worker's subscription to its queues. A wake-up names a task, but means "there is work on this queue".

use std::collections::HashMap;

use futures::{StreamExt, stream::select_all};
use lapin::{
    message::Delivery,
    options::{BasicCancelOptions, BasicRejectOptions},
};
use leasehold_base::{id::TaskId, queue::Queue};
use leasehold_engine::model::outbox::Outgoing;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    broker::{BrokerError, Dialer, Link, in_time},
    nudges,
    publisher::WakeUpBody,
    relay::Relay,
};

/// Wake-ups that a worker holds at most, on each queue. One claim answers them all.
const PREFETCH: u16 = 128;

pub struct WakeUp {
    queue: Queue,
    /// None for the one that a new connection makes up, since real ones may have been lost meanwhile.
    message: Option<(TaskId, Delivery)>,
}

pub struct WakeUps {
    relay: Relay,
    sender: mpsc::Sender<WakeUp>,
    received: mpsc::Receiver<WakeUp>,
    nudged: watch::Sender<Option<Queue>>,
    /// Each group of queues has a connection, and a switch.
    subscriptions: HashMap<Vec<Queue>, (watch::Sender<bool>, AbortOnDropHandle<()>)>,
}

impl WakeUps {
    /// Without a broker, none ever comes.
    pub fn new(relay: Relay) -> Self {
        let (sender, received) = mpsc::channel(PREFETCH.into());
        Self { relay, sender, received, nudged: Default::default(), subscriptions: HashMap::new() }
    }

    /// The next queue, from this call on, that is said to have work. Every worker of that queue is told.
    pub fn next_nudge(&self) -> impl Future<Output = Option<Queue>> + use<> {
        let mut nudged = self.nudged.subscribe();
        async move { nudged.changed().await.ok().and_then(|()| nudged.borrow().clone()) }
    }

    /// Waits for at least one, and adds all that have come.
    pub async fn receive(&mut self, held: &mut Vec<WakeUp>) {
        self.received.recv_many(held, PREFETCH.into()).await;
    }

    /// Consumes from these groups of queues, and from no other. A worker with no room for a group's tasks leaves it
    /// out, so that the broker gives new wake-ups to the others.
    pub fn listen(&mut self, groups: &[Vec<Queue>]) {
        let Some(broker) = self.relay.broker() else { return };
        for queues in groups.iter().filter(|it| !self.subscriptions.contains_key(*it)).cloned().collect::<Vec<_>>() {
            let (dialer, (switch, listening)) = (Dialer::new(broker.clone(), "wake-ups"), watch::channel(true));
            let subscription = Subscription {
                dialer,
                queues: queues.clone(),
                sender: self.sender.clone(),
                nudged: self.nudged.clone(),
                listening,
            };
            self.subscriptions.insert(queues, (switch, AbortOnDropHandle::new(tokio::spawn(subscription.run()))));
        }
        for (queues, (switch, _)) in &self.subscriptions {
            let wanted = groups.contains(queues);
            switch.send_if_modified(|listening| std::mem::replace(listening, wanted) != wanted);
        }
    }

    fn is_listening(&self, queue: &Queue) -> bool {
        self.subscriptions.iter().any(|(queues, (switch, _))| *switch.borrow() && queues.contains(queue))
    }

    /// Acknowledges them. Work may be left on a queue that is no longer listened to, so those are published anew: putting
    /// one back would count toward the queue's delivery limit.
    pub fn finish(&self, held: Vec<WakeUp>) {
        let mut deliveries = Vec::new();
        for WakeUp { queue, message } in held {
            let Some((task_id, delivery)) = message else { continue };
            if !self.is_listening(&queue) {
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
    queues: Vec<Queue>,
    sender: mpsc::Sender<WakeUp>,
    nudged: watch::Sender<Option<Queue>>,
    listening: watch::Receiver<bool>,
}

impl Subscription {
    async fn run(mut self) {
        loop {
            let Err(error) = self.connect_and_consume().await;
            self.dialer.failed(&error);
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
        let mut nudges = None;
        loop {
            let _ = self.listening.wait_for(|wanted| *wanted).await;
            self.consume(&link, &mut nudges).await?;
        }
    }

    /// Returns once the worker has stopped listening and what was on its way has been handed over.
    async fn consume(
        &mut self,
        Link { channel, .. }: &Link,
        nudges: &mut Option<AbortOnDropHandle<()>>,
    ) -> Result<(), BrokerError> {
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
        if nudges.is_none() {
            let subscribe = nudges::subscribe(&self.dialer.broker, channel, self.queues.clone(), self.nudged.clone());
            *nudges = Some(in_time(subscribe).await?);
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

    async fn hand_over(&self, queue: Queue, delivery: Delivery) -> Result<(), BrokerError> {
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
