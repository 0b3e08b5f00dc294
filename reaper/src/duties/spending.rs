//! Follows what tenants spend: folds its record, announces the marks of their caps, and wakes tasks below them.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.announce_spending().await?;
    reaper.store.wake_below_spend_caps().await?;
    reaper.store.fold_spending().await.map(|()| false)
}
