//! Moves queued tasks on from a build that has gone, and parks those whose app has no connection.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    Ok(reaper.store.sweep_app_queues(|wake_up| reaper.relay.send(wake_up)).await? > 0)
}
