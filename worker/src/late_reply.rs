//! Keeps a write's reply when its lease has ended, until the database takes it.

use std::time::Duration;

use leasehold_engine::model::attempt::LateReply;
use leasehold_store::Store;

use crate::{
    persist::persist,
    work_item::{WorkItem, WorkResult},
};

/// Half of how long a reply is kept through an outage, as `persist!` doubles it.
const PATIENCE: Duration = Duration::from_secs(12 * 3600);

/// Does nothing for any other result.
pub(crate) async fn offer(store: &Store, item: &WorkItem, result: WorkResult) {
    let WorkResult::Attempted(call, attempt) = result else { return };
    let Some(reply) = LateReply::new(item.call(call).0, attempt) else { return };
    let task = &item.snapshot.task;
    match persist!(PATIENCE, store.offer_late_reply(task.id, task.epoch, &reply)) {
        Ok(()) => tracing::info!(%call, "offered a write's reply after its lease had ended"),
        Err(error) => tracing::error!(%call, "a write's reply is lost: {error}"),
    }
}
