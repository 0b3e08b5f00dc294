//! Writes that answered with an error although they may have happened, and what people have since said of them.

use leasehold_base::{
    id::{CallId, TaskId},
    payload::Payload,
    time::Time,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    business_key::{BusinessKey, KeyChange, KeyFate, KeyHolder},
    outcome::{Outcome, Sent},
};

/// Enough to tell which write it was. The call's own row has the arguments whole.
pub(super) const MAX_ARGUMENT_BYTES: usize = 2048;

/// A write that failed, but is not known to have had no effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UnconfirmedWrite {
    pub task_id: TaskId,
    pub call_id: CallId,
    pub tool: String,
    /// Cut short if they are long. Null for a write that is known only by its business key.
    pub arguments: Value,
    /// Null once its task has been removed.
    pub sent: Option<Sent>,
}

/// An unconfirmed write, with what it takes to recognise a repeat of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unconfirmed {
    pub write: UnconfirmedWrite,
    pub arguments_digest: String,
    pub business_key: Option<BusinessKey>,
    /// In a compensation: the call's `reference`, which names the write that it was to undo.
    #[serde(default, skip_serializing_if = "Payload::is_null")]
    pub undoes: Payload,
}

/// An unconfirmed write that a later call would repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Precedent {
    pub earlier: Unconfirmed,
    /// Until there is one, the later call is not sent.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// With the result that the person stated.
    Happened(Payload),
    DidNotHappen,
    /// Nobody knows, and a person accepts that it may be made twice.
    SendAgain,
}

impl Unconfirmed {
    pub(crate) fn retake_key(&self, outcome: &Outcome, expires_at: Option<Time>) -> Option<KeyChange> {
        let (task_id, arguments_digest) = (self.write.task_id, self.arguments_digest.clone());
        let fate = KeyFate::Retaken { task_id, arguments_digest, outcome: outcome.clone().into(), expires_at };
        Some(KeyChange { key: self.business_key.clone()?, call_id: self.write.call_id, fate })
    }
}

impl KeyHolder {
    /// Its arguments are left out, since its task may be another user's.
    pub(crate) fn unconfirmed(&self) -> Unconfirmed {
        let Self { key, task_id, call_id, arguments_digest, sent, .. } = self.clone();
        let write = UnconfirmedWrite { task_id, call_id, tool: key.tool.clone(), arguments: Default::default(), sent };
        Unconfirmed { write, arguments_digest, business_key: Some(key), undoes: Default::default() }
    }
}
