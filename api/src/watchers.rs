//! Tells long polls and streams when their task is worth another look. They hold no connection while they wait.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::TaskId;
use leasehold_broker::Broker;
use leasehold_store::{Pulse, Store};
use tokio::sync::watch;

/// With a broker, ends and reviews are heard of at once, and the poll only brings the events in between.
const POLL_WITH_BROKER: Duration = Duration::from_millis(250);
const POLL_ALONE: Duration = Duration::from_millis(50);

/// What the last poll saw, or nothing after a hint from the broker.
pub(crate) type News = watch::Receiver<Option<Pulse>>;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<TaskId, watch::Sender<Option<Pulse>>>>);

impl Watchers {
    /// Subscribe first and read the task second, so that nothing falls in between.
    pub fn watch(&self, task: TaskId) -> News {
        self.tasks().entry(task).or_default().subscribe()
    }

    /// Runs until dropped.
    pub async fn run(&self, store: &Store, broker: Option<&Broker>) {
        let hint = |task| self.tasks().get(&task).into_iter().for_each(|news| _ = news.send(None));
        let hints = broker.map(|broker| leasehold_broker::watch_hints(broker.clone(), hint));
        let pause = if broker.is_some() { POLL_WITH_BROKER } else { POLL_ALONE };
        tokio::join!(futures::future::OptionFuture::from(hints), self.poll(store, pause));
    }

    /// One query for everyone.
    async fn poll(&self, store: &Store, pause: Duration) {
        loop {
            tokio::time::sleep(pause).await;
            self.tasks().retain(|_, news| !news.is_closed());
            let watched: Vec<_> = self.tasks().keys().copied().collect();
            if watched.is_empty() {
                continue;
            }
            let pulses = store.pulses(&watched).await.inspect_err(|error| tracing::debug!("{error}"));
            let tasks = self.tasks();
            for (news, pulse) in
                pulses.into_iter().flatten().filter_map(|(task, pulse)| Some((tasks.get(&task)?, pulse)))
            {
                news.send_if_modified(|last| last.replace(pulse) != Some(pulse));
            }
        }
    }

    fn tasks(&self) -> MutexGuard<'_, HashMap<TaskId, watch::Sender<Option<Pulse>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
