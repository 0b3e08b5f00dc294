//! Tells idle workers of new work at once, while the quorum queue is still storing its wake-up.
//!
//! A nudge goes to every worker of the queue, is not stored, and may be lost or ignored. The wake-up follows in any case.

use std::time::Duration;

use futures::StreamExt;
use lapin::Channel;
use leasehold_base::queue::Queue;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::broker::{Broker, BrokerError};

/// A publisher nudges only after such a pause. Under load, workers are claiming anyway.
pub(crate) const QUIET: Duration = Duration::from_millis(10);

/// Passes on the nudges for these queues, until the handle is dropped or the channel ends.
pub(crate) async fn subscribe(
    broker: &Broker,
    channel: &Channel,
    queues: Vec<Queue>,
    latest: watch::Sender<Option<Queue>>,
) -> Result<AbortOnDropHandle<()>, BrokerError> {
    let bindings = queues.iter().map(|queue| (broker.nudges(), broker.work_queue(queue))).collect();
    let (mut nudges, broker) = (broker.listen_to(channel, bindings, 16).await?, broker.clone());
    Ok(AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(Ok(nudge)) = nudges.next().await {
            latest.send_replace(queues.iter().find(|queue| broker.work_queue(queue) == nudge.routing_key).cloned());
        }
    })))
}
