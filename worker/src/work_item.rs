//! What one request to a planner or a tool knows of its task, and what it brings back.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use leasehold_base::{fault::Fault, id::CallId};
use leasehold_definitions::{agent::Agent, destination::Line, secret::Secret, tool::Tool};
use leasehold_engine::model::{
    attempt::{Attempt, Finding},
    call::Call,
    protocol::{Decision, Spent},
    reason::Delay,
};
use leasehold_outbound::{secrets::Secrets, signing};
use leasehold_store::Snapshot;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    apps::{affinity::Affinity, connection::Slot},
    heartbeat::LeaseWatch,
    throttles::Slots,
    worker::Worker,
};

pub(crate) struct WorkItem {
    pub worker: Arc<Worker>,
    /// The task as committed when the work started.
    pub snapshot: Arc<Snapshot>,
    pub watch: LeaseWatch,
    pub slots: Slots,
    pub affinity: Affinity,
    /// For work that an app does. A write's is kept until its result has been committed.
    pub app_slot: OnceLock<Slot>,
    /// Room for a large reply, which is kept until the result has been committed.
    pub room: Mutex<Vec<OwnedSemaphorePermit>>,
    /// What requests to a model are known to have used before they broke.
    pub wasted: Mutex<Option<Spent>>,
}

#[derive(Clone)]
pub(crate) enum WorkResult {
    Decided(Box<Decision>),
    PlannerFailed(Fault, Option<Spent>),
    /// No throttle holds the write back, so it may be dispatched.
    Cleared,
    Attempted(CallId, Attempt),
    LookedUp(CallId, Finding),
    Throttled(Delay),
    Unavailable(Line),
    /// The app's connection went before the request could be made.
    Elsewhere,
    Broken(leasehold_store::Error),
}

impl WorkResult {
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::PlannerFailed(fault, _)
            | Self::Attempted(_, Attempt::Faulted(fault))
            | Self::LookedUp(_, Finding::Unanswered(fault)) => Some(fault),
            _ => None,
        }
    }
}

impl WorkItem {
    pub fn waste(&self, spent: Spent) {
        let mut wasted = self.wasted.lock().unwrap_or_else(PoisonError::into_inner);
        *wasted = Some(wasted.map_or(spent, |before| before + spent));
    }

    /// Adds what was wasted on the way to the usage of a planner's result.
    pub fn with_waste(&self, mut result: WorkResult) -> WorkResult {
        let wasted = self.wasted.lock().unwrap_or_else(PoisonError::into_inner).take();
        let usage = match &mut result {
            WorkResult::Decided(decision) => &mut decision.usage,
            WorkResult::PlannerFailed(_, usage) => usage,
            _ => return result,
        };
        *usage = usage.iter().copied().chain(wasted).reduce(std::ops::Add::add);
        result
    }

    pub fn agent(&self) -> &Agent {
        self.snapshot.agent()
    }

    pub fn call(&self, id: CallId) -> (&Call, &Tool) {
        self.snapshot.call(id)
    }

    /// Waits until the worker has the memory to parse so many bytes.
    pub async fn make_room_for(&self, bytes: usize) {
        self.keep_room(self.worker.memory.to_parse(bytes).await);
    }

    pub fn keep_room(&self, room: Option<OwnedSemaphorePermit>) {
        self.room.lock().unwrap_or_else(PoisonError::into_inner).extend(room);
    }

    pub fn app_slot(&self) -> Result<&Slot, Fault> {
        self.app_slot.get().ok_or_else(|| Fault::not_sent("app_disconnected", "the app has no connection here"))
    }

    pub fn traceparent(&self) -> String {
        let known = leasehold_telemetry::current_traceparent().or_else(|| self.snapshot.task.spec.traceparent.clone());
        known.unwrap_or_else(|| leasehold_telemetry::traceparent(None))
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::of(&self.snapshot.task.tenant)
    }

    /// Who a request is for, as headers. They come from the task, never from arguments.
    pub fn identity(&self) -> Vec<(String, String)> {
        let task = &self.snapshot.task;
        let mut headers = vec![
            ("leasehold-tenant".into(), task.tenant.to_string()),
            ("leasehold-user".into(), task.owner.to_string()),
            ("leasehold-task".into(), task.id.to_string()),
            ("traceparent".into(), self.traceparent()),
        ];
        headers.extend(task.spec.shadow.then(|| ("leasehold-shadow".into(), "true".into())));
        headers
    }

    pub async fn signature(
        &self,
        secrets: &mut Secrets,
        secret: Option<&Secret>,
        id: &str,
        body: &[u8],
    ) -> Result<Vec<(String, String)>, Fault> {
        let Some(secret) = secret else { return Ok(Vec::new()) };
        Ok(signing::sign(&secrets.reveal(secret).await?, id, self.snapshot.now(), body)?.into())
    }

    /// The last thing before a request leaves. A process that was frozen must not send on a lease that has run out.
    pub fn check_lease(&self) -> Result<(), Fault> {
        if self.watch.is_live() {
            Ok(())
        } else {
            Err(Fault::not_sent("lease_lost", "the lease ran out before sending"))
        }
    }
}
