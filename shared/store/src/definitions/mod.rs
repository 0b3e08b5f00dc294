//! Stored definitions, and where each schedule stands.

pub(crate) mod apply;
pub(crate) mod catalog;
pub(crate) mod schedules;
