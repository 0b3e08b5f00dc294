//! All of this worker's connections. It tells the fleet about them, and says which tasks they can serve.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::{
    id::{Name, Tag},
    queue::Queue,
};
use leasehold_store::{Build, HeldConnection, Result, Store};
use tokio::sync::Notify;
use uuid::Uuid;

use super::{connection::Connection, messages::ToApp};

const REPORT_EVERY: Duration = Duration::from_secs(1);
/// So long after a worker has died, its connections no longer count. So long after one has ended, its build keeps its tasks.
const REPORT_LASTS: Duration = Duration::from_secs(5);

pub(crate) struct Apps {
    store: Store,
    worker: (Uuid, String),
    connections: Mutex<Vec<Arc<Connection>>>,
    /// Reports go one at a time. It says whether the last one held any connection.
    has_reported: tokio::sync::Mutex<bool>,
    /// What can be claimed has changed.
    pub changed: Notify,
}

/// What one app's connections can take.
#[derive(Default)]
pub(crate) struct Capacity {
    pub slots: usize,
    pub queues: BTreeSet<Queue>,
}

impl Apps {
    pub fn new(store: Store, worker: (Uuid, String)) -> Self {
        Self { store, worker, connections: Mutex::default(), has_reported: false.into(), changed: Notify::new() }
    }

    fn connections(&self) -> MutexGuard<'_, Vec<Arc<Connection>>> {
        self.connections.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn all(&self) -> Vec<Arc<Connection>> {
        self.connections().clone()
    }

    pub async fn add(&self, connection: &Arc<Connection>) -> Result<()> {
        let hello = &connection.hello;
        self.store.note_build(Build { app: &hello.app, name: hello.build.as_ref() }, false).await?;
        if let Some(lost) = hello.replaces {
            self.store.replace_connection(&hello.app, lost).await?;
        }
        self.connections().push(connection.clone());
        self.report().await
    }

    pub async fn remove(&self, connection: &Connection) {
        connection.close();
        self.connections().retain(|other| other.id != connection.id);
        self.note_change().await;
    }

    pub async fn note_change(&self) {
        self.changed.notify_one();
        self.report().await.unwrap_or_else(|error| tracing::debug!("{error}"));
    }

    /// Runs until dropped.
    pub async fn stay_reported(&self) {
        loop {
            tokio::time::sleep(REPORT_EVERY).await;
            self.report().await.unwrap_or_else(|error| tracing::debug!("{error}"));
        }
    }

    async fn report(&self) -> Result<()> {
        let mut has_reported = self.has_reported.lock().await;
        let all = self.all();
        if all.is_empty() && !*has_reported {
            return Ok(());
        }
        let states =
            all.iter().map(|it| (it, it.state())).map(|(it, state)| (it, state.is_willing(), state.is_draining));
        let held = states.map(|(it, takes_work, is_draining)| HeldConnection {
            id: it.id,
            key: it.key,
            build: Build { app: &it.hello.app, name: it.hello.build.as_ref() },
            name: it.hello.name.as_ref(),
            slots: it.hello.slots,
            running: it.hello.slots - it.free_slots(),
            takes_work,
            is_draining,
        });
        let (held, worker) = (held.collect::<Vec<_>>(), (self.worker.0, &*self.worker.1));
        *has_reported = true;
        for standing in self.store.report_connections(worker, &held, REPORT_LASTS).await? {
            let Some(connection) = all.iter().find(|it| it.id == standing.id) else { continue };
            if standing.is_revoked {
                connection.tell(&ToApp::Error {
                    code: "forbidden",
                    message: "the key has expired or been revoked",
                    id: None,
                });
            }
            if standing.is_revoked || standing.is_replaced {
                connection.close();
            }
            let (mut state, news) = (connection.state(), (Some(standing.rank), standing.is_newest));
            if (state.rank, state.is_newest) != news {
                (state.rank, state.is_newest) = news;
                self.changed.notify_one();
            }
        }
        *has_reported = !all.is_empty();
        Ok(())
    }

    pub fn capacities(&self) -> BTreeMap<Name, Capacity> {
        let mut capacities = BTreeMap::<_, Capacity>::new();
        for connection in self.connections().iter().filter(|it| it.takes_work()) {
            let (app, build) = (&connection.hello.app, &connection.hello.build);
            let capacity = capacities.entry(app.clone()).or_default();
            capacity.slots += connection.hello.slots;
            capacity.queues.extend(build.is_some().then(|| Queue::App { app: app.clone(), build: build.clone() }));
            capacity.queues.extend(connection.state().is_newest.then(|| Queue::of_app(app)));
        }
        capacities
    }

    /// Those of this build that take work, or without one, those of the newest build here.
    pub fn of_build(&self, app: &Name, build: Option<&Tag>) -> Vec<Arc<Connection>> {
        let fits = |it: &&Arc<Connection>| {
            it.hello.app == *app && build.is_none_or(|build| it.hello.build.as_ref() == Some(build)) && it.takes_work()
        };
        let mut found: Vec<_> = self.connections().iter().filter(fits).cloned().collect();
        let newest = found.iter().map(|it| it.state().rank).max();
        found.retain(|it| Some(it.state().rank) == newest);
        found
    }
}
