//! Carries a planner's words to the API processes as it makes them. They are never stored, and may be lost.

use std::time::Duration;

use lapin::BasicProperties;
use leasehold_base::{id::TaskId, json};
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use uuid::Uuid;

use crate::broker::{BrokerError, Dialer, in_time};

/// A process sends at most one message in this time, however many tasks speak.
const GAP: Duration = Duration::from_millis(10);
const MAX_BATCH: usize = 1024;

/// The next piece of what one attempt at a step says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextDelta {
    pub task: TaskId,
    pub thread: Option<Uuid>,
    pub step: u32,
    pub attempt: Uuid,
    /// How many bytes the attempt has said before, which shows a piece that was lost.
    pub offset: usize,
    pub text: String,
    /// It goes on from what earlier steps have said, rather than taking its place.
    pub continues: bool,
}

/// Connects when there is first something to say. It ends with the last sender.
pub(crate) async fn publish(mut dialer: Dialer, mut spoken: Receiver<TextDelta>) {
    let mut link = None;
    loop {
        let mut batch = match spoken.recv().await {
            Ok(deltas) => vec![deltas],
            Err(RecvError::Lagged(_)) => continue,
            Err(RecvError::Closed) => return,
        };
        let sent = async {
            let connected = match link.take() {
                Some(link) => link,
                None => dialer.connect().await?,
            };
            batch.extend(std::iter::from_fn(|| spoken.try_recv().ok()).take(MAX_BATCH));
            let (exchange, body) = (dialer.broker.deltas(), json::encode(&batch));
            let publishing = connected.channel.basic_publish(
                exchange,
                "".into(),
                Default::default(),
                body.as_bytes(),
                BasicProperties::default(),
            );
            in_time(async { Ok(publishing.await?) }).await?;
            Ok::<_, BrokerError>(connected)
        };
        match sent.await {
            Ok(connected) => {
                dialer.succeeded();
                link = Some(connected);
            }
            Err(error) => dialer.failed(&error),
        }
        tokio::time::sleep(GAP).await;
    }
}
