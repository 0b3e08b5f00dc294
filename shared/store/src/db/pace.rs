//! Keeps a sweep small enough to finish.

use std::sync::atomic::{AtomicI64, Ordering};

use crate::db::error::Result;

/// Few enough that a sweep holds its locks only briefly.
pub(crate) const SWEEP_SIZE: i64 = 200;

/// How many tasks a sweep takes. It shrinks after a failure, or a few huge tasks would time out in every pass.
pub(crate) struct Pace(AtomicI64);

impl Default for Pace {
    fn default() -> Self {
        Self(SWEEP_SIZE.into())
    }
}

impl Pace {
    pub async fn sweep<F: Future<Output = Result<usize>>>(&self, sweep: impl FnOnce(i64) -> F) -> Result<usize> {
        let size = self.0.load(Ordering::Relaxed);
        let swept = sweep(size).await;
        self.0.store(if swept.is_ok() { size * 2 } else { size / 8 }.clamp(1, SWEEP_SIZE), Ordering::Relaxed);
        swept
    }
}
