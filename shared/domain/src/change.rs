//! Everything that must be committed together with a task's row.

use serde::{Deserialize, Serialize};

use crate::{
    budget::Usage,
    call::{Call, Outcome, Sent},
    delivery::Delivery,
    event::Happening,
    history::StepRecord,
    id::{CallId, Name, Tag, TaskId},
    review::Review,
    task::{Reason, Signal, Task},
    time::Time,
};

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// In order; the last one's number is the task's `last_event`.
    pub events: Vec<Happening>,
    pub step: Option<StepRecord>,
    pub calls: Vec<Call>,
    pub reviews: Vec<Review>,
    pub outbox: Vec<Outgoing>,
    pub deliveries: Vec<Delivery>,
    pub signal_received: Option<(Signal, Option<Tag>)>,
    pub signals_taken: Vec<i64>,
    pub business_keys: Vec<KeyChange>,
    pub new_tasks: Vec<NewTask>,
}

impl Change {
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty() && self.calls.is_empty() && self.outbox.is_empty() && self.is_plain()
    }

    /// Whether it touches only the task's own row, history, calls and reviews, the outbox and deliveries.
    pub fn is_plain(&self) -> bool {
        self.signal_received.is_none()
            && self.signals_taken.is_empty()
            && self.business_keys.is_empty()
            && self.new_tasks.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct NewTask {
    pub task: Task,
    pub change: Change,
    /// For a fork: the task whose steps up to `task.step` it starts with.
    pub steps_from: Option<TaskId>,
}

/// A row of the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outgoing {
    WakeUp {
        queue: Name,
        task_id: TaskId,
        traceparent: Option<String>,
    },
    Event {
        kind: String,
        task_id: Option<TaskId>,
        cloud_event: String,
    },
    /// What one task does to another. It travels this way so that no transaction locks two tasks out of order.
    Message {
        to: TaskId,
        message: Message,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    ChildEnded {
        child: TaskId,
        usage: Usage,
    },
    /// What a descendant spent, which was heard of only after the child between them had ended.
    SpentLate {
        usage: Usage,
    },
    /// It is this child's turn. `until` is its parent's deadline.
    Start {
        until: Time,
    },
    Cancel {
        reason: Reason,
    },
    /// Whether its parent is paused, as of that version of the parent.
    Pause {
        paused: bool,
        version: i64,
    },
}

/// A business key. It is stored under the tool that holds it, and unique within a tenant and the tools of a scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BusinessKey {
    pub tool: String,
    /// A digest of the key's value, so that any value fits the index and none outlives its task.
    pub digest: String,
}

/// What became of the write that holds, or now takes, a business key.
#[derive(Clone, Debug)]
pub struct KeyChange {
    pub key: BusinessKey,
    pub call_id: CallId,
    pub fate: KeyFate,
}

#[derive(Clone, Debug)]
pub enum KeyFate {
    Reserved {
        arguments_digest: String,
    },
    /// The write happened, or is unconfirmed.
    Held {
        outcome: Box<Outcome>,
        expires_at: Option<Time>,
    },
    /// For an earlier write, which may have given its key up meanwhile. One that happened displaces any other holder
    /// that is not known to have happened.
    Retaken {
        task_id: TaskId,
        arguments_digest: String,
        outcome: Box<Outcome>,
        expires_at: Option<Time>,
    },
    Freed,
}

/// The write that holds a business key.
#[derive(Clone, Debug)]
pub struct KeyHolder {
    pub key: BusinessKey,
    pub task_id: TaskId,
    pub call_id: CallId,
    pub arguments_digest: String,
    /// Set once the write has ended. If that says `failed`, it is unconfirmed.
    pub outcome: Option<Outcome>,
    /// Read only for an unconfirmed write.
    pub sent: Option<Sent>,
}
