//! Business keys, which keep two tasks from making the same write.

use leasehold_base::{
    id::{CallId, TaskId},
    time::Time,
};
use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Sent};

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
