//! Removes the files that no task has, and what is left of uploads that broke off.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    Ok(reaper.store.remove_expired_files().await? > 0)
}
