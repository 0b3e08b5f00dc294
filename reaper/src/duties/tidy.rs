//! Removes the throttles, circuits and sums of allowances that nothing uses, and whatever else has expired.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.store.tidy_throttles().await?;
    reaper.store.tidy_circuits().await?;
    let has_more_draws = reaper.store.tidy_allowances().await?;
    Ok(reaper.store.remove_expired().await? > 0 || has_more_draws)
}
