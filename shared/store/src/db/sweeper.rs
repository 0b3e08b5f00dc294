//! Keeps a row that Postgres refuses, or that cannot be read, from holding up a sweep.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::Instant;

use crate::db::error::Result;

/// Few enough that a sweep holds its locks only briefly.
pub(crate) const SWEEP_SIZE: i64 = 200;

/// A row is left out for this long, and twice as long after each further failure.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// Knows the rows to leave out, each with its last failure and its pause.
pub(crate) struct Sweeper<Key>(Mutex<HashMap<Key, (Instant, Duration)>>);

/// Which rows one try may take.
pub(crate) struct Pick<Key> {
    pub limit: i64,
    pub except: Vec<Key>,
    taken: Mutex<Vec<Key>>,
}

impl<Key: Clone> Pick<Key> {
    /// A try says what it has taken before it changes any of it.
    pub fn took(&self, keys: &[Key]) {
        lock(&self.taken).extend_from_slice(keys);
    }
}

impl<Key> Default for Sweeper<Key> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Clone + Eq + Hash + std::fmt::Display> Sweeper<Key> {
    /// Halves a try that fails until it works or has one row, which is then left out. Says how many rows it dealt with.
    pub async fn sweep<F>(&self, mut limit: i64, attempt: impl Fn(Arc<Pick<Key>>) -> F) -> Result<usize>
    where
        F: Future<Output = Result<usize>>,
    {
        loop {
            let pick = Arc::new(Pick { limit, except: self.left_out(), taken: Mutex::default() });
            let error = match attempt(pick.clone()).await {
                Err(error) if !error.breaks_connection() => error,
                ended => return ended,
            };
            let taken = std::mem::take(&mut *lock(&pick.taken));
            match &taken[..] {
                [] => return Err(error),
                [only] => {
                    self.leave_out(only.clone(), &error);
                    return Ok(1);
                }
                several => limit = several.len() as i64 / 2,
            }
        }
    }

    pub fn leave_out(&self, key: Key, why: &dyn std::fmt::Display) {
        tracing::error!(row = %key, "{why}; sweeps leave it out for a while");
        let mut known = lock(&self.0);
        let pause = known.get(&key).map_or(FIRST_PAUSE, |(_, pause)| LONGEST_PAUSE.min(2 * *pause));
        known.insert(key, (Instant::now(), pause));
    }

    fn left_out(&self) -> Vec<Key> {
        let mut known = lock(&self.0);
        known.retain(|_, (failed_at, _)| failed_at.elapsed() < 2 * LONGEST_PAUSE);
        known
            .iter()
            .filter(|(_, (failed_at, pause))| failed_at.elapsed() < *pause)
            .map(|(key, _)| key.clone())
            .collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
