//! A row of the outbox.

use leasehold_base::id::TaskId;
use leasehold_engine::model::outbox::Outgoing;
use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct OutboxRow {
    pub id: Uuid,
    pub outgoing: Outgoing,
}

impl OutboxRow {
    pub fn recipient(&self) -> Option<TaskId> {
        match self.outgoing {
            Outgoing::Message { to, .. } => Some(to),
            _ => None,
        }
    }
}
