//! The state that every operation of one process shares.

use std::sync::{Arc, RwLock};

use leasehold_base::id::TaskId;
use leasehold_definitions::catalog::Catalog;
use leasehold_engine::model::{outbox::Outgoing, status::Status};
use tokio::sync::{Semaphore, broadcast, mpsc};
use uuid::Uuid;

use super::{codec::Codec, keyring::Keyring, pool::Pool, sweeper::Sweeper};
use crate::{outbox::row::OutboxRow, tasks::histories::Histories};

/// What all operations share.
pub(crate) struct Core {
    pub pool: Pool,
    pub keyring: Keyring,
    /// None until it has first been read.
    pub catalog: RwLock<Option<Arc<Catalog>>>,
    /// Without a broker, no outbox rows are written for one.
    pub has_broker: bool,
    pub committed: mpsc::Sender<OutboxRow>,
    /// Without a broker, roles in one process still hear at once of each task that they queue, park or end.
    pub moved: broadcast::Sender<(TaskId, Status)>,
    /// The bytes of events that the relay may still be given.
    pub outbox_room: Arc<Semaphore>,
    pub histories: Histories,
    pub task_sweeper: Sweeper<Uuid>,
    pub schedule_sweeper: Sweeper<String>,
}

impl Core {
    pub(crate) fn codec(&self) -> &Codec {
        &self.pool.codec
    }

    /// Without a broker, only messages between tasks are kept.
    pub(crate) fn outbox_row(&self, outgoing: &Outgoing) -> Option<OutboxRow> {
        let is_kept = self.has_broker || matches!(outgoing, Outgoing::Message { .. });
        is_kept.then(|| OutboxRow::new(Uuid::now_v7(), outgoing.clone()))
    }

    /// Passes committed rows to this process's relay. What does not fit is left to the reaper.
    pub(crate) fn hand_over(&self, rows: impl Iterator<Item = OutboxRow>) {
        rows.filter_map(|row| row.within(&self.outbox_room)).for_each(|row| drop(self.committed.try_send(row)));
    }
}
