//! What must follow a commit, and so is stored with it.

use std::collections::BTreeSet;

use leasehold_base::{
    id::{Name, TaskId},
    queue::Queue,
    time::Time,
};
use leasehold_definitions::budget::Usage;
use serde::{Deserialize, Serialize};

use super::reason::Reason;

/// A row of the outbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outgoing {
    WakeUp {
        queue: Queue,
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
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        untrusted: BTreeSet<Name>,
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
    /// Every earlier turn of its thread has ended.
    NextTurn {
        untrusted: BTreeSet<Name>,
    },
    /// Its parent was steered.
    Steer(super::thread::Said),
    /// Whether its parent is paused, as of that version of the parent.
    Pause {
        paused: bool,
        version: i64,
    },
}
