//! What must follow a commit: wake-ups, events, messages between tasks and webhook deliveries.

pub(crate) mod deletions;
pub(crate) mod deliveries;
pub(crate) mod messages;
pub(crate) mod notices;
pub(crate) mod relay;
pub(crate) mod row;
