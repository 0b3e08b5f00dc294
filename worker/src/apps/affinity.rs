//! Which connection one task uses. It stays with one, since the app keeps a running function in that process.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use leasehold_base::queue::Queue;
use leasehold_engine::model::task::Task;

use super::{
    connection::{Connection, Slot},
    registry::Apps,
};

#[derive(Clone, Default)]
pub(crate) struct Affinity(Arc<Mutex<Held>>);

#[derive(Default)]
struct Held {
    last: Option<Arc<Connection>>,
    /// Kept from before a write's dispatch until it is sent.
    for_write: Option<Slot>,
}

/// The connections here that may do work which belongs on this queue. A task that came from its app's own queue may
/// leave its build, since a reaper puts it there once the build has gone.
pub(crate) fn candidates(apps: &Apps, task: &Task, queue: &Queue) -> Vec<Arc<Connection>> {
    let Queue::App { app, build } = queue else { return Vec::new() };
    match apps.of_build(app, build.as_ref()) {
        own if own.is_empty() && task.queue == Queue::of_app(app) => apps.of_build(app, None),
        own => own,
    }
}

impl Affinity {
    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives nothing if no connection here can serve it any more.
    pub async fn take_slot(&self, apps: &Apps, task: &Task, queue: &Queue) -> Option<Slot> {
        self.pick(apps, task, queue)?.slot().await
    }

    /// Says whether there was one.
    pub fn keep_free_slot_for_write(&self, apps: &Apps, task: &Task, queue: &Queue) -> bool {
        self.pick(apps, task, queue).and_then(|it| it.free_slot()).map(|slot| self.keep_for_write(Some(slot))).is_some()
    }

    fn pick(&self, apps: &Apps, task: &Task, queue: &Queue) -> Option<Arc<Connection>> {
        let last = self.held().last.as_ref().map(|last| last.id);
        // The hash brings a task back to the same connection in its next lease.
        let preference = |it: &Arc<Connection>| {
            let mut hasher = DefaultHasher::new();
            (task.id, it.id).hash(&mut hasher);
            (Some(it.id) == last, it.free_slots() > 0, hasher.finish())
        };
        let connection = candidates(apps, task, queue).into_iter().max_by_key(preference)?;
        self.held().last = Some(connection.clone());
        Some(connection)
    }

    pub fn keep_for_write(&self, slot: Option<Slot>) {
        self.held().for_write = slot;
    }

    pub fn take_for_write(&self) -> Option<Slot> {
        self.held().for_write.take()
    }
}
