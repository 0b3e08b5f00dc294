//! Files. Their rows are in Postgres, and their bytes there or in an object store.

pub(crate) mod bucket;
pub(crate) mod links;
pub(crate) mod parts;
pub(crate) mod read;
mod upkeep;
pub(crate) mod upload;
