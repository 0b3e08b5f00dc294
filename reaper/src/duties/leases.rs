//! Takes away expired leases, so that their tasks run elsewhere or become dead letters.

use leasehold_store::Result;
use leasehold_telemetry::metrics;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    let count = reaper.store.reap_leases().await?;
    metrics::SWEEPS.with_label_values(metrics::ONLY).inc();
    if count > 0 {
        tracing::warn!(count, "took away expired leases");
    }
    Ok(count > 0)
}
