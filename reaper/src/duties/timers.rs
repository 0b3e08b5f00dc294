//! Wakes the tasks whose sleep, backoff, approval or deadline has run out.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    Ok(reaper.store.wake_due().await? > 0)
}
