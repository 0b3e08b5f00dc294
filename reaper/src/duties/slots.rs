//! Wakes the tasks that wait under a rate limit, or for a slot whose holder crashed.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.wake_throttled().await.map(|()| false)
}
