//! The review queue.

pub(crate) mod decide;
pub(crate) mod queries;
