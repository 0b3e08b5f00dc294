//! Keeps a worker's memory in bounds: it claims nothing while its tasks hold too much, and reads and parses few large replies at once.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A request holds a copy or two of its task's payloads, so the process takes several times this.
const BYTES_PER_SLOT: usize = 256 << 10;
const LEAST_BYTES: usize = 256 * BYTES_PER_SLOT;
/// Parsed JSON can take thirty times its text.
const PARSED_AT_ONCE: usize = 2 << 20;
const ARRIVING_AT_ONCE: usize = 32 << 20;
pub(crate) const SMALL_REPLY: usize = 16 << 10;

pub(crate) struct MemoryBudget {
    max: usize,
    held: Arc<AtomicUsize>,
    arriving: Arc<Semaphore>,
    parsing: Arc<Semaphore>,
}

/// What one task holds, until dropped.
pub(crate) struct Held {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl MemoryBudget {
    pub fn new(slots: usize) -> Self {
        let max = LEAST_BYTES.max(slots.saturating_mul(BYTES_PER_SLOT));
        let [arriving, parsing] = [ARRIVING_AT_ONCE, PARSED_AT_ONCE].map(|bytes| Semaphore::new(bytes).into());
        Self { max, held: Arc::default(), arriving, parsing }
    }

    pub fn free(&self) -> usize {
        self.max.saturating_sub(self.held.load(Ordering::Relaxed))
    }

    /// Its tasks have grown since they were claimed, so some should go back to the queue.
    pub fn is_overdrawn(&self) -> bool {
        self.held.load(Ordering::Relaxed) > self.max + self.max / 2
    }

    pub fn hold(&self, bytes: usize) -> Held {
        self.held.fetch_add(bytes, Ordering::Relaxed);
        Held { total: self.held.clone(), bytes }
    }

    /// A reply of unknown length counts as a sixteenth of the room.
    pub async fn to_receive(&self, bytes: Option<u64>) -> Option<OwnedSemaphorePermit> {
        let share = bytes.map_or(ARRIVING_AT_ONCE / 16, |bytes| ARRIVING_AT_ONCE.min(bytes as usize));
        self.arriving.clone().acquire_many_owned(share as u32).await.ok()
    }

    pub async fn to_parse(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let share = Some(bytes.min(PARSED_AT_ONCE) as u32).filter(|_| bytes > SMALL_REPLY)?;
        self.parsing.clone().acquire_many_owned(share).await.ok()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
