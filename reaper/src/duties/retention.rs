//! Removes the ended tasks, and the audit records, that are older than their retention.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    let mut removed = reaper.store.remove_old_tasks(reaper.retention).await?;
    removed += reaper.store.remove_expired_tokens().await?;
    if let Some(retention) = reaper.audit_retention {
        removed += reaper.store.remove_old_audit(retention).await?;
    }
    Ok(removed > 0)
}
