//! A task: its row, and the calls, reviews and signals that are still in play. `engine` is what changes one.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    budget::{Budget, Usage},
    call::Call,
    id::{CallId, Name, Tag, TaskId, Tenant, UserName},
    is_default, json,
    protocol::{Observation, Proposal},
    review::{Review, ReviewKind},
    stall::Stall,
    time::Time,
    unconfirmed::Unconfirmed,
    word_enum,
};

word_enum! {
    pub enum Status {
        Queued,
        Running,
        /// For a time, a signal, a free slot or children.
        Waiting,
        /// For a person.
        InReview,
        Paused,
        Succeeded,
        Failed,
        Refused,
        Cancelled,
    }
}

impl Status {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Refused | Self::Cancelled)
    }
}

#[derive(Clone, Debug)]
pub struct Task {
    pub id: TaskId,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub agent_version: u32,
    pub queue: Name,
    pub priority: i16,
    pub parent: Option<TaskId>,
    pub brief: Arc<Brief>,
    pub status: Status,
    /// How many decisions have been committed.
    pub step: u32,
    /// Rises whenever a lease starts or ends.
    pub epoch: i64,
    /// Rises with each change by the worker that holds the lease.
    pub checkpoint: i64,
    /// Rises with each change by anyone else.
    pub inbox: i64,
    pub last_event: i64,
    /// When time alone next changes something.
    pub wake_at: Option<Time>,
    /// The throttle whose free slot would let the task go on.
    pub waits_for: Option<String>,
    /// One more lost lease makes it a dead letter.
    pub last_try: bool,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    pub progress: Progress,
    /// The calls of the latest step, in the order proposed. All earlier ones are settled.
    pub calls: Vec<Call>,
    /// The open reviews.
    pub reviews: Vec<Review>,
    /// Signals that no step has taken yet, oldest first.
    pub signals: Vec<Signal>,
}

/// What a task was asked to do. It never changes, so it is stored apart from the row that does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub input: Value,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: BTreeMap<Tag, Tag>,
    #[serde(skip_serializing_if = "is_default")]
    pub concurrency_key: Option<Tag>,
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    /// How many ancestors the task has.
    #[serde(skip_serializing_if = "is_default")]
    pub depth: u32,
    /// Set for a compensation: the writes to undo, last first. It takes the place of the agent's planner.
    #[serde(skip_serializing_if = "is_default")]
    pub undo: Option<Vec<Undo>>,
    #[serde(skip_serializing_if = "is_default")]
    pub traceparent: Option<String>,
    /// For a descendant of a fork: that fork, whose inherited writes count as made for this task too.
    #[serde(skip_serializing_if = "is_default")]
    pub inherits_from: Option<TaskId>,
    #[serde(flatten)]
    pub unknown: json::UnknownFields,
}

/// Where a task came from, when it was neither submitted nor spawned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Origin {
    Fork {
        task_id: TaskId,
        step: u32,
    },
    Compensation {
        task_id: TaskId,
    },
    Schedule {
        name: Name,
        #[schema(value_type = String, format = DateTime)]
        occurrence: Time,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    pub call_id: CallId,
    pub tool: String,
    pub by: UndoBy,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UndoBy {
    Call(Proposal),
    /// The tool's `compensate` cannot be used, for this reason.
    Person(String),
    /// The tool has no `compensate`.
    Nobody,
}

/// The part of a task's row that no query looks into.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub usage: Usage,
    #[serde(skip_serializing_if = "is_default")]
    pub budget: Budget,
    /// When the deadline's clock starts, if later than the task's creation.
    #[serde(skip_serializing_if = "is_default")]
    pub starts_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "is_default")]
    pub output: Value,
    /// What the next step will be told, besides the outcomes of calls.
    #[serde(skip_serializing_if = "is_default")]
    pub notices: Vec<Observation>,
    /// What the planner chose to wait for.
    #[serde(skip_serializing_if = "is_default")]
    pub wait: Option<Wait>,
    /// Holds back all work.
    #[serde(skip_serializing_if = "is_default")]
    pub delay: Option<Delay>,
    #[serde(skip_serializing_if = "is_default")]
    pub paused: bool,
    /// An ancestor is paused.
    #[serde(skip_serializing_if = "is_default")]
    pub paused_above: bool,
    /// The parent's version when it last said so or took it back. Messages may overtake each other.
    #[serde(skip_serializing_if = "is_default")]
    pub parent_version: i64,
    /// Its own writes that may or may not have happened, and those that it inherited through a fork.
    #[serde(skip_serializing_if = "is_default")]
    pub unconfirmed: Vec<Unconfirmed>,
    /// How the task will end, once no write is in doubt.
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    /// Failed requests to the planner since the last decision.
    #[serde(skip_serializing_if = "is_default")]
    pub planner_failures: u32,
    /// Leases lost since the last decision or result.
    #[serde(skip_serializing_if = "is_default")]
    pub lost_leases: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub plans: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub stall: Stall,
    /// The latest step has yet to be shown to `stall`.
    #[serde(skip_serializing_if = "is_default")]
    pub unassessed: bool,
    /// A person agreed to go on although the cost is not fully known.
    #[serde(skip_serializing_if = "is_default")]
    pub accepts_unknown_cost: bool,
    /// The task that undoes this one's writes.
    #[serde(skip_serializing_if = "is_default")]
    pub compensation: Option<TaskId>,
    #[serde(skip_serializing_if = "is_default")]
    pub erased: bool,
    #[serde(flatten)]
    pub unknown: json::UnknownFields,
}

impl Progress {
    pub(crate) fn is_paused(&self) -> bool {
        self.paused || self.paused_above
    }
}

/// Why a task waits or ended badly, or why a review was opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    pub code: String,
    pub message: String,
    /// When the wait ends at the latest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Time>,
}

impl Reason {
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self { code: code.into(), message: crate::fault::bounded(message.as_ref()), until: None }
    }

    /// A message may quote a tool, a model or a person. A code is always ours.
    pub(crate) fn without_payload(&self) -> Self {
        Self { message: self.code.replace('_', " "), ..self.clone() }
    }

    pub fn until(self, until: impl Into<Option<Time>>) -> Self {
        Self { until: until.into(), ..self }
    }
}

/// A wait that Leasehold imposes on a task or a call. It lasts until `reason.until`, or until a slot is free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delay {
    pub reason: Reason,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<String>,
}

impl Delay {
    pub fn until(time: Time, code: &str, message: impl AsRef<str>) -> Self {
        Self { reason: Reason::new(code, message).until(time), slot: None }
    }

    pub(crate) fn is_over(&self, now: Time) -> bool {
        self.reason.until.is_some_and(|until| until <= now)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    Sleep {
        until: Time,
    },
    Signal {
        name: Name,
        until: Option<Time>,
    },
    Children {
        ids: Vec<TaskId>,
        unstarted: Vec<TaskId>,
        ended: usize,
    },
    /// A child whose parent's `max_parallel` is used up. `until` is the parent's deadline.
    Turn {
        until: Time,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub reason: Option<Reason>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signal {
    /// The number of the event that recorded it.
    pub seq: i64,
    pub name: Name,
    /// Left out when a task is read only to be shown.
    #[serde(default)]
    pub payload: Value,
}

impl Task {
    /// Rises with every change.
    pub fn version(&self) -> i64 {
        1 + self.epoch + self.checkpoint + self.inbox
    }

    pub(crate) fn starts_at(&self) -> Time {
        self.progress.starts_at.unwrap_or(self.created_at)
    }

    pub fn deadline(&self) -> Time {
        self.starts_at() + self.progress.budget.wall_time()
    }

    /// A copy without the calls, reviews, signals and progress, which are stored as text of their own.
    pub fn row_only(&self) -> Self {
        Self {
            tenant: self.tenant.clone(),
            owner: self.owner.clone(),
            agent: self.agent.clone(),
            queue: self.queue.clone(),
            brief: self.brief.clone(),
            waits_for: self.waits_for.clone(),
            progress: Progress::default(),
            calls: Vec::new(),
            reviews: Vec::new(),
            signals: Vec::new(),
            ..*self
        }
    }

    pub fn call(&self, id: CallId) -> Option<&Call> {
        self.calls.iter().find(|call| call.id == id)
    }

    pub(crate) fn has_review(&self, kind: ReviewKind) -> bool {
        self.reviews.iter().any(|review| review.kind == kind)
    }

    /// What has happened since the last decision.
    pub fn observations(&self) -> Vec<Observation> {
        let calls = self.calls.iter().filter_map(Call::observation).map(Observation::Call);
        calls.chain(self.progress.notices.iter().cloned()).collect()
    }
}
