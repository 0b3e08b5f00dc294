//! Keeps the running totals of `stats` up to date.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.fold_counts().await
}
