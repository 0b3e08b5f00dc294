//! Where the broker is, how it is connected to, and the exchanges and queues that Leasehold declares on it.

use std::{sync::Arc, time::Duration};

use lapin::{
    Channel, Connection, ConnectionProperties, Consumer, ExchangeKind,
    options::{BasicConsumeOptions, ExchangeDeclareOptions, QueueDeclareOptions},
    types::{AMQPValue, FieldTable, ShortString},
    uri::AMQPUri,
};
use leasehold_base::{id::Name, queue::Queue};
use leasehold_store::reconnect::Backoff;

/// For connecting, declaring and confirming. A broker under a memory alarm answers nothing, and never says no.
const DEADLINE: Duration = Duration::from_secs(5);
/// Two missed beats end a connection. The broker's own default would take two minutes to notice a dead link.
const HEARTBEAT_SECS: u16 = 10;

#[derive(Clone)]
pub struct Broker {
    nodes: Arc<[AMQPUri]>,
    namespace: Name,
}

/// The parser's own message may quote the password.
#[derive(Debug, thiserror::Error)]
#[error("the broker URL is not valid: expected amqp://user:password@host:5672/vhost, or several separated by commas")]
pub struct BadUrl;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BrokerError {
    #[error(transparent)]
    Protocol(#[from] lapin::Error),
    #[error("{0}")]
    Other(&'static str),
}

pub(crate) async fn in_time<T>(work: impl Future<Output = Result<T, BrokerError>>) -> Result<T, BrokerError> {
    tokio::time::timeout(DEADLINE, work).await.unwrap_or(Err(BrokerError::Other("no answer in time")))
}

impl Broker {
    /// `urls` names one node, or several of a cluster separated by commas.
    pub fn new(urls: &str, namespace: Name) -> Result<Self, BadUrl> {
        let node = |url: &str| {
            let mut uri: AMQPUri = url.trim().parse().map_err(|_| BadUrl)?;
            uri.query.heartbeat.get_or_insert(HEARTBEAT_SECS);
            uri.query.connection_timeout.get_or_insert(DEADLINE.as_millis() as u64);
            Ok(uri)
        };
        Ok(Self { nodes: urls.split(',').map(node).collect::<Result<_, _>>()?, namespace })
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn events(&self) -> ShortString {
        format!("{}.events", self.namespace).into()
    }

    pub(crate) fn hints(&self) -> ShortString {
        format!("{}.hints", self.namespace).into()
    }

    pub(crate) fn work_queue(&self, queue: &Queue) -> ShortString {
        format!("{}.work.{queue}", self.namespace).into()
    }

    pub(crate) fn nudges(&self) -> ShortString {
        format!("{}.nudges", self.namespace).into()
    }

    /// Through a queue that lasts as long as the connection, and that drops its oldest messages beyond `max_backlog`.
    /// `bindings` are exchanges, each with a routing key.
    pub(crate) async fn listen_to(
        &self,
        channel: &Channel,
        bindings: Vec<(ShortString, ShortString)>,
        max_backlog: i32,
    ) -> Result<Consumer, BrokerError> {
        let name = ShortString::from(format!("{}.watch.{}", self.namespace, uuid::Uuid::now_v7()));
        let mut bounded = FieldTable::default();
        bounded.insert("x-max-length".into(), AMQPValue::LongInt(max_backlog));
        channel
            .queue_declare(name.clone(), QueueDeclareOptions { exclusive: true, ..Default::default() }, bounded)
            .await?;
        for (exchange, key) in bindings {
            channel.queue_bind(name.clone(), exchange, key, Default::default(), Default::default()).await?;
        }
        let unacknowledged = BasicConsumeOptions { no_ack: true, ..Default::default() };
        Ok(channel.basic_consume(name, "".into(), unacknowledged, Default::default()).await?)
    }

    pub(crate) fn deltas(&self) -> ShortString {
        format!("{}.deltas", self.namespace).into()
    }

    /// Names both the dead-letter exchange and its one queue.
    pub(crate) fn dead_letters(&self) -> ShortString {
        format!("{}.dead", self.namespace).into()
    }

    async fn declare_shared(&self, channel: &Channel) -> Result<(), BrokerError> {
        let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
        let dead = self.dead_letters();
        channel.exchange_declare(self.events(), ExchangeKind::Topic, durable, FieldTable::default()).await?;
        channel.exchange_declare(self.hints(), ExchangeKind::Fanout, durable, FieldTable::default()).await?;
        channel.exchange_declare(self.nudges(), ExchangeKind::Direct, durable, FieldTable::default()).await?;
        channel.exchange_declare(self.deltas(), ExchangeKind::Fanout, durable, FieldTable::default()).await?;
        channel.exchange_declare(dead.clone(), ExchangeKind::Fanout, durable, FieldTable::default()).await?;
        channel
            .queue_declare(dead.clone(), QueueDeclareOptions::durable(), table([("x-queue-type", "quorum")]))
            .await?;
        Ok(channel.queue_bind(dead.clone(), dead, "".into(), Default::default(), FieldTable::default()).await?)
    }

    /// These arguments can never change, since a queue cannot be declared again with others. The rest is for policies.
    pub(crate) async fn declare_work_queue(&self, channel: &Channel, queue: &Queue) -> Result<(), BrokerError> {
        let arguments = table([("x-queue-type", "quorum"), ("x-dead-letter-exchange", self.dead_letters().as_str())]);
        channel.queue_declare(self.work_queue(queue), QueueDeclareOptions::durable(), arguments).await?;
        Ok(())
    }
}

pub(crate) fn table<const N: usize>(fields: [(&str, &str); N]) -> FieldTable {
    let mut table = FieldTable::default();
    for (name, value) in fields {
        table.insert(name.into(), AMQPValue::LongString(value.into()));
    }
    table
}

/// A connection with its one channel. Dropping it closes both.
pub(crate) struct Link {
    _connection: Closing,
    pub channel: Channel,
}

/// lapin closes a connection only once nothing refers to it, and a consumer that was granted after its deadline does
/// so for good. The broker would go on giving that consumer its share of the wake-ups.
struct Closing(Arc<Connection>);

impl Drop for Closing {
    fn drop(&mut self) {
        let connection = self.0.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(in_time(async move { Ok(connection.close(200, "abandoned".into()).await?) }));
        }
    }
}

/// Connects to each node in turn, and logs an outage once rather than at every try.
pub(crate) struct Dialer {
    pub broker: Broker,
    /// What the connection is for. Publishing has its own, since an alarm blocks a connection that publishes.
    purpose: &'static str,
    node: usize,
    outage: Option<Backoff>,
}

impl Dialer {
    pub fn new(broker: Broker, purpose: &'static str) -> Self {
        Self { broker, purpose, node: 0, outage: None }
    }

    /// One try, after a pause if the last ones failed.
    pub async fn connect(&mut self) -> Result<Link, BrokerError> {
        if let Some(backoff) = &mut self.outage {
            backoff.wait().await;
        }
        let properties =
            ConnectionProperties::default().with_connection_name(format!("leasehold {}", self.purpose).into());
        let connect = async {
            let connection = Connection::connect_uri(self.broker.nodes[self.node].clone(), properties).await?;
            let connection = Closing(connection.into());
            let channel = connection.0.create_channel().await?;
            self.broker.declare_shared(&channel).await?;
            Ok(Link { _connection: connection, channel })
        };
        in_time(connect).await
    }

    pub fn succeeded(&mut self) {
        if self.outage.take().is_some() {
            tracing::info!("RabbitMQ at {} is back for {}", self.address(), self.purpose);
        }
    }

    pub fn failed(&mut self, error: &BrokerError) {
        if self.outage.is_none() {
            let (address, purpose) = (self.address(), self.purpose);
            tracing::warn!(
                "cannot use RabbitMQ at {address} for {purpose}: {error}; work goes on by polling until it is back"
            );
        }
        self.outage.get_or_insert_default();
        self.next_node();
    }

    pub fn next_node(&mut self) {
        self.node = (self.node + 1) % self.broker.nodes.len();
    }

    pub fn address(&self) -> String {
        let authority = &self.broker.nodes[self.node].authority;
        format!("{}:{}", authority.host, authority.port)
    }
}
