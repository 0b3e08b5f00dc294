//! Connections, the schema, and the means by which statements are sent.

pub(crate) mod address;
pub(crate) mod backlog;
pub(crate) mod batch;
pub(crate) mod cipher;
pub(crate) mod codec;
pub(crate) mod column;
pub(crate) mod core;
pub(crate) mod error;
pub(crate) mod keyring;
pub(crate) mod named;
pub(crate) mod paging;
pub(crate) mod pool;
pub mod reconnect;
pub(crate) mod schema;
pub(crate) mod sweeper;
pub(crate) mod url;
