//! Wakes a task to probe a destination that is unavailable, and the others once it is back.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.wake_unavailable().await.map(|()| false)
}
