//! The apps that are connected to this worker, and the requests that it makes of them.

pub(crate) mod affinity;
pub(crate) mod connection;
pub(crate) mod messages;
pub(crate) mod registry;
