//! The state that every operation of one process shares.

use std::sync::{Arc, RwLock};

use leasehold_definitions::catalog::Catalog;
use leasehold_engine::model::outbox::Outgoing;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::{pace::Pace, pool::Pool};
use crate::outbox::row::OutboxRow;

/// What all operations share.
pub(crate) struct Core {
    pub pool: Pool,
    /// None until it has first been read.
    pub catalog: RwLock<Option<Arc<Catalog>>>,
    /// Without a broker, no outbox rows are written for one.
    pub has_broker: bool,
    pub committed: mpsc::Sender<OutboxRow>,
    pub lease_pace: Pace,
    pub timer_pace: Pace,
}

impl Core {
    /// Without a broker, only messages between tasks are kept.
    pub(crate) fn outbox_row(&self, outgoing: &Outgoing) -> Option<OutboxRow> {
        let row = OutboxRow { id: Uuid::now_v7(), outgoing: outgoing.clone() };
        (self.has_broker || row.recipient().is_some()).then_some(row)
    }

    /// Passes committed rows to this process's relay. What does not fit is left to the reaper.
    pub(crate) fn hand_over(&self, rows: impl Iterator<Item = OutboxRow>) {
        rows.for_each(|row| drop(self.committed.try_send(row)));
    }
}
