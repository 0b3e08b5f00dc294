//! The limits that the whole fleet shares.

pub(crate) mod allowances;
pub(crate) mod circuits;
pub(crate) mod lines;
pub(crate) mod quotas;
mod spending;
pub(crate) mod throttles;
