//! What time does to tasks. Any number of reapers may run these at once: each skips the rows that another has locked.

use leasehold_domain::engine::Hold;

use crate::{Result, Store};

/// Few enough that a sweep holds its locks only briefly.
pub(crate) const SWEEP_SIZE: i64 = 200;

impl Store {
    /// Takes away some expired leases, and says how many. The expiry is checked again as each row is locked, so a
    /// lease that has just been renewed or ended is left alone.
    pub async fn reap_leases(&self) -> Result<usize> {
        let mut tx = self.core.begin("reaping expired leases").await?;
        let expired = sqlx::query_scalar!(
            "SELECT id FROM tasks WHERE status = 'running' AND lease_expires_at <= clock_timestamp()
             LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
            SWEEP_SIZE
        );
        let ids = tx.db.run(|c| expired.fetch_all(c)).await?;
        tx.change_each(&ids, Hold::Evict, |task| task.lease_lost()).await?;
        tx.commit_changes().await
    }

    /// Lets time take effect on some of the parked tasks whose moment has come, and says on how many.
    pub async fn wake_due(&self) -> Result<usize> {
        let mut tx = self.core.begin("waking due tasks").await?;
        let due = sqlx::query_scalar!(
            "SELECT id FROM tasks WHERE wake_at <= statement_timestamp() ORDER BY wake_at
             LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
            SWEEP_SIZE
        );
        let ids = tx.db.run(|c| due.fetch_all(c)).await?;
        tx.change_each(&ids, Hold::Outside, |_| {}).await?;
        tx.commit_changes().await
    }
}
