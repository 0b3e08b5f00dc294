//! The limits that the whole fleet shares.

pub(crate) mod circuits;
pub(crate) mod lines;
pub(crate) mod quotas;
pub(crate) mod throttles;
