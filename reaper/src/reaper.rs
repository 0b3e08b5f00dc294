//! What every duty works with.

use std::time::Duration;

use leasehold_base::time::Span;
use leasehold_broker::Relay;
use leasehold_store::Store;

pub struct Reaper {
    pub store: Store,
    pub relay: Relay,
    pub interval: Duration,
    /// For agents that state none. Without either, tasks are kept.
    pub retention: Option<Span>,
    pub audit_retention: Option<Span>,
    /// Whether anyone reads the metrics, some of which cost a query.
    pub is_measured: bool,
}

impl Reaper {
    /// For a command that runs all the roles in one process.
    pub fn embedded(store: Store, relay: Relay, interval: Duration) -> Self {
        Self { store, relay, interval, retention: None, audit_retention: None, is_measured: false }
    }
}
