//! Who a request is from.

use std::sync::Arc;

use leasehold_base::{id::Name, time::Time};
use leasehold_definitions::catalog::Catalog;
use leasehold_engine::{access::Principal, commands::Context};
use uuid::Uuid;

/// The sender of a request, with what the same query learnt that a submission needs.
#[derive(Clone, Debug)]
pub struct Authenticated {
    pub principal: Principal,
    pub catalog: Arc<Catalog>,
    pub now: Time,
    /// Set if their key is good for this gateway alone.
    pub gateway: Option<Name>,
    pub(crate) max_queued: Option<u32>,
}

impl Authenticated {
    pub fn context(&self) -> Context<'_> {
        Context { now: self.now, catalog: &self.catalog, owner: &self.principal.grants, new_id: Uuid::now_v7 }
    }
}
