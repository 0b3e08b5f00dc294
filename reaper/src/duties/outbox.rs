//! Relays the outbox rows that the process which committed them has left behind.

use leasehold_store::Result;

use crate::reaper::Reaper;

pub(super) async fn pass(reaper: &Reaper) -> Result<bool> {
    reaper.relay.take_leftovers().await
}
