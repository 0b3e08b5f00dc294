//! Stored definitions, and where each schedule stands.

pub(crate) mod apply;
pub(crate) mod catalog;
mod rollouts;
pub(crate) mod schedules;
mod versions;
