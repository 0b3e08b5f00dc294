//! The limits that the whole fleet shares.

pub(crate) mod quotas;
pub(crate) mod throttles;
