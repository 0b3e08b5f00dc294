//! What time does to tasks. Any number of reapers may run these at once: each skips the rows that another has locked.

use std::sync::atomic::{AtomicI64, Ordering};

use leasehold_domain::engine::Hold;

use crate::{Result, Store};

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
    async fn sweep<F: Future<Output = Result<usize>>>(&self, sweep: impl FnOnce(i64) -> F) -> Result<usize> {
        let size = self.0.load(Ordering::Relaxed);
        let swept = sweep(size).await;
        self.0.store(if swept.is_ok() { size * 2 } else { size / 8 }.clamp(1, SWEEP_SIZE), Ordering::Relaxed);
        swept
    }
}

impl Store {
    /// Takes away some expired leases, and says how many. The expiry is checked again as each row is locked, so a
    /// lease that has just been renewed or ended is left alone.
    pub async fn reap_leases(&self) -> Result<usize> {
        let sweep = |size: i64| async move {
            let mut tx = self.core.begin("reaping expired leases").await?;
            let expired = sqlx::query_scalar!(
                "SELECT id FROM tasks WHERE status = 'running' AND lease_expires_at <= clock_timestamp()
                 LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
                size
            );
            let ids = tx.db.run(|c| expired.fetch_all(c)).await?;
            tx.change_each(&ids, Hold::Evict, |task| task.lease_lost()).await?;
            tx.commit_changes().await
        };
        self.core.lease_pace.sweep(sweep).await
    }

    /// Lets time take effect on some of the parked tasks whose moment has come, and says on how many.
    pub async fn wake_due(&self) -> Result<usize> {
        let sweep = |size: i64| async move {
            let mut tx = self.core.begin("waking due tasks").await?;
            let due = sqlx::query_scalar!(
                "SELECT id FROM tasks WHERE wake_at <= statement_timestamp() ORDER BY wake_at
                 LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
                size
            );
            let ids = tx.db.run(|c| due.fetch_all(c)).await?;
            tx.change_each(&ids, Hold::Outside, |_| {}).await?;
            tx.commit_changes().await
        };
        self.core.timer_pace.sweep(sweep).await
    }
}
