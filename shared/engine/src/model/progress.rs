//! The part of a task's row that no query looks into.

use std::collections::BTreeSet;

use leasehold_base::{
    id::{Name, Tag, TaskId},
    json::{self, is_default},
    payload::Payload,
    time::Time,
};
use leasehold_definitions::budget::{Budget, Usage};
use serde::{Deserialize, Serialize};

use super::{
    protocol::Observation,
    reason::{Delay, Reason},
    stall::Stall,
    status::Status,
    thread::Talk,
    unconfirmed::Unconfirmed,
};

/// It is stored as one flat object. Payloads stay at the top, since serde keeps no raw text inside a flattened part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    #[serde(flatten)]
    pub spending: Spending,
    #[serde(flatten)]
    pub waiting: Waiting,
    #[serde(flatten)]
    pub retries: Retries,
    #[serde(flatten)]
    pub outcome: TaskOutcome,
    #[serde(skip_serializing_if = "is_default")]
    pub output: Payload,
    /// What the next step will be told, besides the outcomes of calls.
    #[serde(skip_serializing_if = "is_default")]
    pub notices: Vec<Observation>,
    /// When the latest of those came, or of the messages that it has yet to hear.
    #[serde(skip_serializing_if = "is_default")]
    pub noticed_at: Option<Time>,
    /// The output that its planner finished with, while the calls of its acceptance checks are under way.
    #[serde(skip_serializing_if = "is_default")]
    pub claim: Option<Claim>,
    /// Its own writes that may or may not have happened, and those that it inherited through a fork.
    #[serde(skip_serializing_if = "is_default")]
    pub unconfirmed: Vec<Unconfirmed>,
    #[serde(skip_serializing_if = "is_default")]
    pub talk: Talk,
    /// The untrusted tools whose results have reached it: directly, or through a relative or an earlier turn.
    #[serde(skip_serializing_if = "is_default")]
    pub untrusted: BTreeSet<Name>,
    /// The build of the app that made the last decision.
    #[serde(skip_serializing_if = "is_default")]
    pub build: Option<Tag>,
    #[serde(flatten)]
    pub unknown: json::UnknownFields,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub output: Payload,
}

/// What the task has used, and the limits that it runs under.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub usage: Usage,
    #[serde(skip_serializing_if = "is_default")]
    pub budget: Budget,
    /// When the deadline's clock starts, if later than the task's creation.
    #[serde(skip_serializing_if = "is_default")]
    pub starts_at: Option<Time>,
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
}

/// What holds the task back, besides its reviews.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waiting {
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
}

/// Counts that decide when the task becomes a dead letter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retries {
    /// Failed requests to the planner since the last decision.
    #[serde(skip_serializing_if = "is_default")]
    pub planner_failures: u32,
    /// When the planner first failed, or was found unavailable, since the last decision.
    #[serde(skip_serializing_if = "is_default")]
    pub failing_since: Option<Time>,
    /// Leases lost since the last decision or result.
    #[serde(skip_serializing_if = "is_default")]
    pub lost_leases: u32,
}

/// Why the task stands where it does, how it ends, and what became of it afterwards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskOutcome {
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<Reason>,
    /// How the task will end, once no write has an unknown outcome.
    #[serde(skip_serializing_if = "is_default")]
    pub ending: Option<Ending>,
    /// The task that undoes this one's writes.
    #[serde(skip_serializing_if = "is_default")]
    pub compensation: Option<TaskId>,
    #[serde(skip_serializing_if = "is_default")]
    pub erased: bool,
}

impl Waiting {
    pub(crate) fn is_paused(&self) -> bool {
        self.paused || self.paused_above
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
    /// A turn has asked its user something, and their next message is the answer.
    Answer {
        schema: Option<serde_json::Value>,
        until: Time,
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
