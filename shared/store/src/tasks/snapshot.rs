//! A task as it was read, with what a command needs besides.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use leasehold_base::{id::CallId, refusal::Refusal, time::Time};
use leasehold_definitions::{agent::Agent, catalog::Catalog, tool::Tool};
use leasehold_engine::{
    access::{Grants, Principal},
    commands::{Context, Transition},
    model::{call::Call, change::Change, task::Task},
};
use leasehold_wire::cloud_event::{EventPublisher, Publication};
use tokio::time::Instant;
use uuid::Uuid;

use crate::db::error::{Error, Result};

/// A task, and everything else that a transition needs, as of one moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub task: Task,
    pub owner: Grants,
    pub catalog: Arc<Catalog>,
    /// The tenant's quota.
    pub max_running: Option<NonZeroU32>,
    pub has_spend_cap: bool,
    /// By this process's monotonic clock, and never later than the database has it.
    pub lease_ends: Option<Instant>,
    pub(crate) claim: Option<Uuid>,
    /// About how much has been stored for the task, its history included.
    pub(crate) stored_bytes: usize,
    pub(crate) owner_version: i64,
    pub(super) clock: (Time, Instant),
}

pub(super) fn visible(snapshot: Option<Snapshot>, by: &Principal) -> Result<Snapshot, Refusal> {
    let snapshot = snapshot.ok_or_else(|| Refusal::not_found("task"))?;
    by.may_know("task", &snapshot.task.tenant, &snapshot.task.owner).map(|()| snapshot)
}

impl Snapshot {
    /// The database's time, carried forward by the monotonic clock. This machine's wall clock decides nothing.
    pub fn now(&self) -> Time {
        self.clock.0 + Duration::from_micros(self.clock.1.elapsed().as_micros() as u64)
    }

    /// Only for a task that has been through a transition.
    pub fn agent(&self) -> &Agent {
        self.catalog.agent_at(&self.task.agent, self.task.agent_version).expect("a transition has found it")
    }

    /// A call that there is work for, with the version of the tool that it was admitted or sent under.
    pub fn call(&self, id: CallId) -> (&Call, &Tool) {
        let call = self.task.call(id).and_then(|call| Some((call, call.admitted_tool(&self.catalog)?)));
        call.expect("work is only listed for an admitted call")
    }

    pub(crate) fn publish(&self, change: &Change) -> Publication {
        EventPublisher { now: self.now(), catalog: &self.catalog, new_id: Uuid::now_v7 }.publish(&self.task, change)
    }

    pub(crate) fn transition(&mut self) -> Result<Transition<'_>> {
        let cx = Context { now: self.now(), catalog: &self.catalog, owner: &self.owner, new_id: Uuid::now_v7 };
        Transition::new(&mut self.task, cx).map_err(Error::corrupt)
    }
}
