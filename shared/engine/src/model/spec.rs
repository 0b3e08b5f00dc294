//! What a task was asked to do.

use std::collections::BTreeMap;

use leasehold_base::{
    id::{CallId, Name, Tag, TaskId},
    json::{self, is_default},
    payload::Payload,
    time::Time,
};
use leasehold_definitions::mask::Mask;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{protocol::Proposal, thread::ThreadRef};

/// What a task was asked to do. It never changes, so it is stored apart from the row that does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskSpec {
    pub input: Payload,
    /// Its agent's, when it was made.
    #[serde(skip_serializing_if = "is_default")]
    pub mask: Mask,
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
    /// A fork of a turn keeps it, to read the turns before.
    #[serde(skip_serializing_if = "is_default")]
    pub thread: Option<ThreadRef>,
    /// The gateway that it was started through.
    #[serde(skip_serializing_if = "is_default")]
    pub gateway: Option<Name>,
    /// It sends no write, and asks and tells nobody.
    #[serde(skip_serializing_if = "is_default")]
    pub shadow: bool,
    /// For a shadow: the task whose input it runs on.
    #[serde(skip_serializing_if = "is_default")]
    pub shadow_of: Option<TaskId>,
    #[serde(flatten)]
    pub unknown: json::UnknownFields,
}

impl TaskSpec {
    /// As people and events are shown it.
    pub fn shown_input(&self) -> Payload {
        self.mask.apply(&self.input)
    }

    /// The thread of which the task is a turn.
    pub fn turn(&self) -> Option<&ThreadRef> {
        self.thread.as_ref().filter(|_| self.origin.is_none() && !self.shadow)
    }

    /// The task that it was made of, and as what.
    pub fn derived_from(&self) -> Option<(TaskId, &'static str)> {
        match (self.shadow_of, &self.origin) {
            (_, Some(Origin::Compensation { task_id })) => Some((*task_id, "compensation")),
            (Some(live), _) => Some((live, "shadow")),
            (_, Some(Origin::Fork { task_id, .. })) => Some((*task_id, "fork")),
            _ => None,
        }
    }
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
