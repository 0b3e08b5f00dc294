//! Shows `/readyz` and `doctor` that a reaper is running.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::reaper::Reaper;

const EVERY: Duration = Duration::from_secs(5);

pub(super) async fn run(reaper: &Reaper, stop: &CancellationToken) {
    let id = Uuid::now_v7();
    let report = async |lasts| {
        reaper.store.report_reaper(id, lasts).await.unwrap_or_else(|error| tracing::debug!("{error}"));
    };
    while !stop.is_cancelled() {
        report(3 * EVERY).await;
        stop.run_until_cancelled(tokio::time::sleep(EVERY)).await;
    }
    let _ = tokio::time::timeout(Duration::from_secs(1), report(Duration::ZERO)).await;
}
