//! Starts the task of each occurrence that is due.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.fire_schedule().await
}
