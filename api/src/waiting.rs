//! Holds a request open until its task has got somewhere.

use std::time::Duration;

use leasehold_base::{id::TaskId, time::Span};
use leasehold_engine::model::status::Status;
use tokio::time::{Instant, sleep_until};

use crate::{problem::Answer, state::Api};

/// Gives what `read` last gave: once `is_awaited` holds, when the time is up, or when the API is stopping.
pub(crate) async fn until<T, F: Future<Output = Answer<(Status, T)>>>(
    api: &Api,
    (id, at_most): (TaskId, Span),
    is_awaited: fn(Status) -> bool,
    read: impl Fn() -> F,
) -> Answer<T> {
    let end = Instant::now() + at_most.get();
    let mut news = (at_most.get() > Duration::ZERO).then(|| api.watchers.tasks.watch(id));
    loop {
        let (status, task) = read().await?;
        let may_wait = !is_awaited(status) && Instant::now() < end && !api.stopping.is_cancelled();
        let Some(news) = news.as_mut().filter(|_| may_wait) else { return Ok(task) };
        let worth_a_look = async {
            while news.changed().await.is_ok() && news.borrow().is_some_and(|pulse| !is_awaited(pulse.status)) {}
        };
        tokio::select! {
            () = worth_a_look => {}
            () = sleep_until(end) => {}
            () = api.stopping.cancelled() => {}
        }
    }
}
