//! A task: its row, and the calls, reviews and signals that are still in play. Only a command changes one.

use std::sync::Arc;

use leasehold_base::{
    id::{CallId, Name, TaskId, Tenant, UserName},
    payload::Payload,
    queue::Queue,
    refusal::Refusal,
    time::Time,
};
use serde::{Deserialize, Serialize};

use super::{
    call::Call,
    outbox::Outgoing,
    progress::Progress,
    protocol::{Observation, Timed},
    review::{Review, ReviewKind},
    spec::TaskSpec,
    status::Status,
};

#[derive(Clone, Debug)]
pub struct Task {
    pub id: TaskId,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub agent_version: u32,
    /// Where it waits for a worker, or was last claimed from.
    pub queue: Queue,
    pub priority: i16,
    pub parent: Option<TaskId>,
    pub spec: Arc<TaskSpec>,
    pub status: Status,
    /// How many decisions have been committed.
    pub step: u32,
    /// Rises whenever a lease starts or ends.
    pub epoch: i64,
    /// Rises with each change by the worker that holds the lease.
    pub checkpoint: i64,
    /// Rises with each change by anyone else. Its column is `inbox`.
    pub external_version: i64,
    pub last_event: i64,
    /// When time alone next changes something.
    pub wake_at: Option<Time>,
    /// The line that it stands in: a throttle's, or that of an unavailable destination.
    pub waits_for: Option<String>,
    /// One more lost lease makes it a dead letter.
    pub last_try: bool,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    pub progress: Progress,
    /// The calls of the latest step, in the order proposed. All earlier ones are settled.
    pub calls: Calls,
    /// The open reviews.
    pub reviews: Vec<Review>,
    /// Signals that no step has taken yet, oldest first.
    pub signals: Vec<Signal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal {
    /// The number of the event that recorded it.
    pub seq: i64,
    pub name: Name,
    /// Left out when a task is read only to be shown.
    #[serde(default)]
    pub payload: Payload,
}

impl Task {
    /// Rises with every change.
    pub fn version(&self) -> i64 {
        1 + self.epoch + self.checkpoint + self.external_version
    }

    pub(crate) fn starts_at(&self) -> Time {
        self.progress.spending.starts_at.unwrap_or(self.created_at)
    }

    pub fn deadline(&self) -> Time {
        self.starts_at() + self.progress.spending.budget.wall_time()
    }

    pub fn check_not_erased(&self) -> Result<(), Refusal> {
        match self.progress.outcome.erased {
            true => Err(Refusal::conflict("task_erased", "the task's payloads have been erased")),
            false => Ok(()),
        }
    }

    pub fn call(&self, id: CallId) -> Option<&Call> {
        self.calls.iter().find(|call| call.id == id)
    }

    pub(crate) fn has_review(&self, kind: ReviewKind) -> bool {
        self.reviews.iter().any(|review| review.kind == kind)
    }

    /// About what its payloads take in memory.
    pub fn bytes(&self) -> usize {
        let payloads =
            self.signals.iter().map(|signal| &signal.payload).chain([&self.spec.input, &self.progress.output]);
        let notices = self.progress.notices.iter().map(Observation::bytes);
        payloads.map(|payload| payload.text().len()).chain(notices).chain(self.calls.iter().map(Call::bytes)).sum()
    }

    /// What has happened since the last decision.
    pub fn observations(&self) -> Vec<Observation> {
        let calls = self.calls.iter().filter_map(Call::observation).map(Observation::Call);
        calls.chain(self.progress.notices.iter().cloned()).collect()
    }

    pub fn timed<'a>(&self, observation: &'a Observation) -> Timed<'a> {
        let at = match observation {
            Observation::Call(call) => self.call(call.call_id).and_then(|call| call.settled_at),
            _ => self.progress.noticed_at,
        };
        Timed { observation, at }
    }
}

impl Task {
    pub(crate) fn wake_up(&self) -> Outgoing {
        Outgoing::WakeUp {
            queue: self.queue.for_wake_ups(),
            task_id: self.id,
            traceparent: self.spec.traceparent.clone(),
        }
    }
}

/// The calls of one step. Indexing by an id that is not among them is a bug, and panics.
#[derive(Clone, Debug, Default)]
pub struct Calls(pub Vec<Call>);

impl std::ops::Deref for Calls {
    type Target = [Call];

    fn deref(&self) -> &[Call] {
        &self.0
    }
}

impl std::ops::Index<CallId> for Calls {
    type Output = Call;

    fn index(&self, id: CallId) -> &Call {
        self.0.iter().find(|call| call.id == id).expect("a call of this step")
    }
}

impl std::ops::IndexMut<CallId> for Calls {
    fn index_mut(&mut self, id: CallId) -> &mut Call {
        self.0.iter_mut().find(|call| call.id == id).expect("a call of this step")
    }
}
