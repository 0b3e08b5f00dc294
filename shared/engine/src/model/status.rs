//! Where a task stands.

use leasehold_base::word_enum;

word_enum! {
    pub enum Status {
        Queued,
        Running,
        /// For a time, a signal, a free slot or children.
        Waiting,
        /// For a person.
        InReview,
        Paused,
        Succeeded,
        Failed,
        Refused,
        Cancelled,
    }
}

impl Status {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Refused | Self::Cancelled)
    }
}
