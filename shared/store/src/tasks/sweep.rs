//! What time does to tasks. Any number of reapers may run these at once: each skips the rows that another has locked.

use leasehold_engine::commands::{Command, LeaseAction};

use crate::{
    db::{error::Result, sweeper::SWEEP_SIZE},
    store::Store,
};

impl Store {
    /// Takes away some expired leases, and says how many. The expiry is checked again as each row is locked, so a
    /// lease that has just been renewed or ended is left alone.
    pub async fn reap_leases(&self) -> Result<usize> {
        let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
            let mut tx = self.core.begin("reaping expired leases").await?;
            let expired = sqlx::query_scalar!(
                "SELECT id FROM tasks WHERE status = 'running' AND lease_expires_at <= clock_timestamp() AND id <> ALL ($2)
                 LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
                pick.limit,
                &pick.except
            );
            let ids = tx.db.run(|c| expired.fetch_all(c)).await?;
            pick.took(&ids);
            tx.change_some(&ids, LeaseAction::Evict, Command::LeaseLost).await?;
            tx.commit_changes().await
        });
        sweep.await
    }

    /// Lets time take effect on some of the parked tasks whose moment has come, and says on how many.
    pub async fn wake_due(&self) -> Result<usize> {
        let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
            let mut tx = self.core.begin("waking due tasks").await?;
            let due = sqlx::query_scalar!(
                "SELECT id FROM tasks WHERE wake_at <= statement_timestamp() AND id <> ALL ($2) ORDER BY wake_at
                 LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED",
                pick.limit,
                &pick.except
            );
            let ids = tx.db.run(|c| due.fetch_all(c)).await?;
            pick.took(&ids);
            tx.change_some(&ids, LeaseAction::Outside, Command::Tick).await?;
            tx.commit_changes().await
        });
        sweep.await
    }
}
