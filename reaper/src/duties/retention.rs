//! Removes the ended tasks that are older than their retention.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    Ok(reaper.store.remove_old_tasks(reaper.retention).await? > 0)
}
