//! Tasks: how they are created, claimed, changed, read and removed.

pub(crate) mod bulk;
pub(crate) mod business_keys;
pub(crate) mod callbacks;
pub(crate) mod claim;
pub(crate) mod counters;
pub(crate) mod descendants;
pub(crate) mod dispatch_facts;
pub(crate) mod gateways;
pub(crate) mod histories;
pub(crate) mod history;
pub(crate) mod insert;
pub(crate) mod late_reply;
pub(crate) mod lease;
pub(crate) mod listing;
pub(crate) mod load;
pub(crate) mod messages;
pub(crate) mod queries;
pub(crate) mod retention;
pub(crate) mod rows;
pub(crate) mod save;
pub(crate) mod signals;
pub(crate) mod snapshot;
pub(crate) mod steer;
pub(crate) mod submit;
pub(crate) mod sweep;
pub(crate) mod transaction;
mod untrusted_reads;
