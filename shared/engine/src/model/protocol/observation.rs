//! What a planner is told of what has happened since its last step.

use std::collections::BTreeMap;

use leasehold_base::{
    fault::Failure,
    file::FileRef,
    id::{CallId, Name, TaskId},
    json::is_default,
    payload::Payload,
    word_enum,
};
use serde::{Deserialize, Serialize};

use super::decision::MAX_LOG_BYTES;
use crate::model::{reason::Reason, status::Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Observation {
    Call(CallObservation),
    Feedback {
        error: Failure,
    },
    Answer {
        #[serde(deserialize_with = "Payload::from_buffer")]
        answer: Payload,
    },
    Signal {
        name: Name,
        #[serde(deserialize_with = "Payload::from_buffer")]
        payload: Payload,
        timed_out: bool,
    },
    Child(ChildOutcome),
    Plan {
        status: PlanStatus,
        note: Option<String>,
    },
    Message {
        id: uuid::Uuid,
        content: String,
        #[serde(default, skip_serializing_if = "is_default")]
        files: Vec<FileRef>,
    },
    /// A person's decision on a `compensation` review. Only the built-in compensation planner sees one.
    Compensation {
        retry: bool,
    },
}

impl Observation {
    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        let payload = match self {
            Self::Answer { answer: payload } | Self::Signal { payload, .. } => payload,
            Self::Child(child) => &child.output,
            Self::Call(call) => &call.result,
            Self::Message { content, .. } => return content.len(),
            Self::Feedback { .. } | Self::Plan { .. } | Self::Compensation { .. } => &Payload::NULL,
        };
        size_of::<Self>() + payload.text().len()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallObservation {
    pub call_id: CallId,
    #[serde(rename = "ref")]
    #[serde(deserialize_with = "Payload::from_buffer")]
    pub reference: Payload,
    pub tool: String,
    #[serde(deserialize_with = "Payload::from_buffer")]
    pub arguments: Payload,
    pub status: CallStatus,
    #[serde(deserialize_with = "Payload::from_buffer")]
    pub result: Payload,
    pub error: Option<Failure>,
    pub note: Option<String>,
    pub revised: bool,
    pub deduplicated: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
}

impl CallObservation {
    pub const SHADOWED: &str = "shadowed";

    pub fn is_shadowed(&self) -> bool {
        self.status == CallStatus::Cancelled && self.error.as_ref().is_some_and(|error| error.code == Self::SHADOWED)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChildOutcome {
    pub task_id: TaskId,
    pub status: Status,
    #[serde(deserialize_with = "Payload::from_buffer")]
    pub output: Payload,
    pub reason: Option<Reason>,
}

impl ChildOutcome {
    /// The children of one step have equal shares of what their parent hears.
    pub fn within_share(self, children: usize) -> Self {
        Self { output: self.output.cut(MAX_LOG_BYTES / children.max(1)), ..self }
    }
}

word_enum! {
    /// How a call ended, as its planner is told.
    pub enum CallStatus {
        Succeeded,
        Partial,
        Failed,
        Invalid,
        Denied,
        Rejected,
        ChangesRequested,
        Expired,
        /// It was withdrawn by a message, its task ended first, or its task is a shadow.
        Cancelled,
    }
}

impl CallStatus {
    pub fn happened(self) -> bool {
        matches!(self, Self::Succeeded | Self::Partial)
    }
}

word_enum! {
    pub enum PlanStatus {
        Approved,
        Rejected,
        ChangesRequested,
    }
}
