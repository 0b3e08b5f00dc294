//! What is known about a call once it has been sent, and once it has ended.

use std::collections::BTreeMap;

use leasehold_base::{fault::Failure, json::is_default, payload::Payload, time::Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::protocol::CallStatus;

/// What is known about a write since its first dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sent {
    pub idempotency_key: String,
    #[schema(value_type = String, format = DateTime)]
    pub first_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub last_at: Time,
    /// Why the last attempt settled nothing.
    pub last_error: Option<Failure>,
    /// What the last lookup said.
    pub lookup: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: CallStatus,
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Payload,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Failure>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// The result is that of an earlier write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deduplicated: bool,
    /// The write failed, but may have happened all the same.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
    /// Those of the reply's headers that the tool's definition keeps, by their names in lower case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// What an MCP server said beside its structured result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
}

impl Outcome {
    pub fn new(status: CallStatus, result: Payload) -> Self {
        let headers = BTreeMap::new();
        Self { status, result, error: None, note: None, deduplicated: false, unconfirmed: false, headers, text: None }
    }

    pub fn failed(error: Failure, said: Payload) -> Self {
        Self { error: Some(error), ..Self::new(CallStatus::Failed, said) }
    }

    pub fn error(status: CallStatus, code: &str, message: impl AsRef<str>) -> Self {
        Self { error: Some(Failure::new(code, message)), ..Self::new(status, Payload::NULL) }
    }

    pub fn noted(self, note: Option<String>) -> Self {
        Self { note, ..self }
    }

    pub fn reused(&self) -> Self {
        Self { deduplicated: true, ..self.clone() }
    }
}
