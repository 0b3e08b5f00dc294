//! Apps that dial out: their keys, builds and connections, and the tasks that wait for them.

pub(crate) mod builds;
pub(crate) mod connections;
pub(crate) mod keys;
mod queues;
