//! Tells an API process which tasks have ended or opened a review, so that it need not wait for its next poll.
//! It also brings the planners' words.
//!
//! Hints have an exchange of their own. A process's queue may stay bound after its node has died, and the broker then
//! refuses whatever is routed to it, which must not hold up the lifecycle events.

use std::convert::Infallible;

use futures::StreamExt;

use leasehold_base::id::TaskId;

use crate::{
    broker::{Broker, BrokerError, Dialer, in_time},
    deltas::TextDelta,
};

/// A process that falls this far behind loses the oldest hints, and its poll makes up for them.
const MAX_BACKLOG: i32 = 10_000;

/// Runs until dropped.
pub async fn watch_hints(broker: Broker, on_news: impl Fn(TaskId), on_delta: impl Fn(TextDelta)) {
    let mut dialer = Dialer::new(broker, "watching tasks");
    loop {
        let Err(error) = listen(&mut dialer, &on_news, &on_delta).await;
        dialer.failed(&error);
    }
}

async fn listen(
    dialer: &mut Dialer,
    on_news: &impl Fn(TaskId),
    on_delta: &impl Fn(TextDelta),
) -> Result<Infallible, BrokerError> {
    let link = dialer.connect().await?;
    let bindings = vec![(dialer.broker.hints(), "".into()), (dialer.broker.deltas(), "".into())];
    let mut hints = in_time(dialer.broker.listen_to(&link.channel, bindings, MAX_BACKLOG)).await?;
    dialer.succeeded();
    loop {
        let hint = hints.next().await.ok_or(BrokerError::Other("the subscription was ended"))??;
        match hint.exchange == dialer.broker.deltas() {
            true => {
                serde_json::from_slice::<Vec<TextDelta>>(&hint.data).unwrap_or_default().into_iter().for_each(on_delta)
            }
            false => {
                serde_json::from_slice::<Vec<TaskId>>(&hint.data).unwrap_or_default().into_iter().for_each(on_news)
            }
        }
    }
}
