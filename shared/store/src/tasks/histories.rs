//! The histories of tasks that this process has run and that may come back, so that a wake reads only what is new.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use leasehold_base::id::TaskId;
use leasehold_engine::model::history::History;

const MAX_BYTES: usize = 48 << 20;

#[derive(Default)]
pub(crate) struct Histories(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// Each with its place in `by_age`, and the pool's count of breaks when it was read.
    by_task: HashMap<TaskId, (Arc<History>, u64, u64)>,
    by_age: BTreeMap<u64, TaskId>,
    bytes: usize,
}

impl Histories {
    /// A history is only ever appended to, unless the database is restored. So none outlasts a broken connection.
    pub fn take(&self, task: TaskId, breaks: u64) -> Option<Arc<History>> {
        self.kept().remove(task).filter(|(_, then)| *then == breaks).map(|(history, _)| history)
    }

    /// Drops the oldest to make room.
    pub fn keep(&self, task: TaskId, history: Arc<History>, breaks: u64) {
        let mut kept = self.kept();
        kept.remove(task);
        let place = kept.by_age.last_key_value().map_or(0, |(last, _)| last + 1);
        kept.bytes += history.bytes();
        kept.by_age.insert(place, task);
        kept.by_task.insert(task, (history, place, breaks));
        while let Some(oldest) = kept.by_age.values().next().copied().filter(|_| kept.bytes > MAX_BYTES) {
            kept.remove(oldest);
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn remove(&mut self, task: TaskId) -> Option<(Arc<History>, u64)> {
        let (history, place, breaks) = self.by_task.remove(&task)?;
        self.by_age.remove(&place);
        self.bytes -= history.bytes();
        Some((history, breaks))
    }
}
