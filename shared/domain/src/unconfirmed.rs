//! Writes that answered with an error although they may have happened, and what people have since said of them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    call::{Call, Sent},
    change::BusinessKey,
    id::{CallId, TaskId},
    json,
};

/// Enough to tell which write it was. The call's own row has the arguments whole.
const MAX_ARGUMENT_BYTES: usize = 2048;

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
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub undoes: Value,
}

impl Unconfirmed {
    pub(crate) fn of(task_id: TaskId, call: &Call, is_undo: bool) -> Self {
        let arguments = json::cut_value(call.arguments.clone(), MAX_ARGUMENT_BYTES);
        Self {
            write: UnconfirmedWrite {
                task_id,
                call_id: call.id,
                tool: call.tool.clone(),
                arguments,
                sent: call.sent.clone(),
            },
            arguments_digest: call.arguments_digest(),
            business_key: call.business_key(),
            undoes: if is_undo { call.reference.clone() } else { Value::Null },
        }
    }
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
    Happened(Value),
    DidNotHappen,
    /// Nobody knows, and a person accepts that it may be made twice.
    SendAgain,
}
