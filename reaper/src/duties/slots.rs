//! Wakes tasks that wait for a slot whose holder crashed.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    // A task that has been woken holds no slot yet, so a second pass now would wake another for the same one.
    reaper.store.wake_throttled().await.map(|_| false)
}
