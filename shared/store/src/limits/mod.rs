//! The limits that the whole fleet shares.

mod allowance_upkeep;
pub(crate) mod allowances;
pub(crate) mod circuits;
pub(crate) mod lines;
pub(crate) mod quotas;
mod spending;
pub(crate) mod throttles;
