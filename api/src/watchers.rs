//! Tells long polls and streams when their task or thread is worth another look. They hold no connection while they wait.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::TaskId;
use leasehold_broker::{Relay, TextDelta};
use leasehold_engine::model::status::Status;
use leasehold_store::{Pulse, Result, Store};
use tokio::sync::{broadcast::error::RecvError, watch};
use uuid::Uuid;

use crate::drafts::Drafts;

/// With a broker, ends and reviews are heard of at once, and the poll only brings the events in between.
const POLL_WITH_BROKER: Duration = Duration::from_millis(250);
const POLL_ALONE: Duration = Duration::from_millis(50);

/// What the last poll saw, or nothing after a hint.
pub(crate) type News<Seen> = watch::Receiver<Option<Seen>>;

#[derive(Default)]
pub(crate) struct Watchers {
    pub tasks: Watched<TaskId, Pulse>,
    /// With the number of its turns.
    pub threads: Watched<Uuid, i32>,
    pub drafts: Drafts,
}

pub(crate) struct Watched<Id, Seen>(Mutex<HashMap<Id, watch::Sender<Option<Seen>>>>);

impl<Id, Seen> Default for Watched<Id, Seen> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Id: Copy + Eq + Hash, Seen: Copy + PartialEq> Watched<Id, Seen> {
    /// Subscribe first and read second, so that nothing falls in between.
    pub fn watch(&self, id: Id) -> News<Seen> {
        self.all().entry(id).or_default().subscribe()
    }

    pub fn hint(&self, id: Id) {
        self.all().get(&id).into_iter().for_each(|news| _ = news.send(None));
    }

    /// One query for everyone.
    async fn poll<F: Future<Output = Result<Vec<(Id, Seen)>>>>(&self, read: impl FnOnce(Vec<Id>) -> F) {
        self.all().retain(|_, news| !news.is_closed());
        let watched: Vec<_> = self.all().keys().copied().collect();
        if watched.is_empty() {
            return;
        }
        let (found, all) = (read(watched).await.inspect_err(|error| tracing::debug!("{error}")), self.all());
        for (news, seen) in found.into_iter().flatten().filter_map(|(id, seen)| Some((all.get(&id)?, seen))) {
            news.send_if_modified(|last| last.replace(seen) != Some(seen));
        }
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Id, watch::Sender<Option<Seen>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watchers {
    /// Runs until dropped.
    pub async fn run(&self, store: &Store, relay: &Relay) {
        let pause = if relay.broker().is_some() { POLL_WITH_BROKER } else { POLL_ALONE };
        let poll = async {
            loop {
                tokio::time::sleep(pause).await;
                self.drafts.tidy();
                self.tasks.poll(async |ids| store.pulses(&ids).await).await;
                self.threads.poll(async |ids| store.turn_counts(&ids).await).await;
            }
        };
        let hear_own = async {
            let mut status_changes = store.status_changes();
            loop {
                self.tasks.hint(status_changes.next(|status| status.is_final() || status == Status::InReview).await);
            }
        };
        tokio::select! {
            () = hear_own => {}
            () = poll => {}
            () = self.listen(relay) => {}
        }
    }

    async fn listen(&self, relay: &Relay) {
        let hear = |delta: TextDelta| {
            delta.thread.filter(|_| delta.offset == 0).into_iter().for_each(|thread| self.threads.hint(thread));
            self.drafts.hear(delta);
        };
        if let Some(broker) = relay.broker() {
            return leasehold_broker::watch_hints(broker.clone(), |task| self.tasks.hint(task), hear).await;
        }
        let mut own = relay.own_deltas();
        loop {
            match own.recv().await {
                Ok(delta) => hear(delta),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    }
}
