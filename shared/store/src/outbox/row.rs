//! A row of the outbox.

use std::sync::Arc;

use leasehold_base::id::TaskId;
use leasehold_engine::model::outbox::Outgoing;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: Uuid,
    pub outgoing: Outgoing,
    _room: Option<Arc<OwnedSemaphorePermit>>,
}

impl OutboxRow {
    pub fn new(id: Uuid, outgoing: Outgoing) -> Self {
        Self { id, outgoing, _room: None }
    }

    /// An event carries its whole task, so it takes up room for as long as the relay has it.
    pub(crate) fn within(self, room: &Arc<Semaphore>) -> Option<Self> {
        let Outgoing::Event { cloud_event, .. } = &self.outgoing else { return Some(self) };
        let taken = room.clone().try_acquire_many_owned(cloud_event.len() as u32).ok()?;
        Some(Self { _room: Some(taken.into()), ..self })
    }

    pub fn recipient(&self) -> Option<TaskId> {
        match self.outgoing {
            Outgoing::Message { to, .. } => Some(to),
            _ => None,
        }
    }
}
