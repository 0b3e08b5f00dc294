//! Why a task waits or ended badly, or why a review was opened.

use leasehold_base::{fault, time::Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a task waits or ended badly, or why a review was opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    #[schema(value_type = String)]
    pub code: ReasonCode,
    pub message: String,
    /// When the wait ends at the latest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Time>,
}

impl Reason {
    /// For an error that a planner, a tool or a check gave.
    pub fn of_error(code: &str, message: impl AsRef<str>) -> Self {
        Self::new(code.into(), message)
    }

    pub fn new(code: ReasonCode, message: impl AsRef<str>) -> Self {
        Self { code, message: fault::bounded(message.as_ref()), until: None }
    }

    /// A message may quote a tool, a model or a person. A code is always ours.
    pub fn without_payload(&self) -> Self {
        Self { message: self.code.as_ref().replace('_', " "), ..self.clone() }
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
    pub fn until(time: Time, code: ReasonCode, message: impl AsRef<str>) -> Self {
        Self { reason: Reason::new(code, message).until(time), slot: None }
    }

    pub(crate) fn is_over(&self, now: Time) -> bool {
        self.reason.until.is_some_and(|until| until <= now)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::AsRefStr, strum::Display, strum::EnumString)]
#[serde(from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum ReasonCode {
    // For a person.
    Approval,
    Plan,
    Question,
    Handoff,
    UnknownOutcome,
    CompensationFailed,
    LostLeases,
    WebhookFailed,
    // At a limit.
    Deadline,
    MaxSteps,
    MaxToolCalls,
    MaxInputTokens,
    MaxOutputTokens,
    MaxCost,
    UnknownCost,
    MaxSameError,
    NoProgress,
    MaxReplans,
    // Waiting.
    Sleep,
    Signal,
    Children,
    MaxParallel,
    EarlierTurn,
    RunAt,
    Spread,
    Retry,
    Reconciling,
    Callback,
    LeaseLost,
    BusinessKey,
    ConcurrencyLimit,
    RateLimit,
    SpendCap,
    Unavailable,
    ToolDisabled,
    DefinitionUnreadable,
    Paused,
    ParentPaused,
    Waiting,
    // Ended.
    Failed,
    Refused,
    Cancelled,
    Interrupted,
    Unanswered,
    ParentEnded,
    Replaced,
    Shadowed,
    // A schedule's occurrence started no task.
    Missed,
    Overlap,
    /// The code of an error, such as `http_503`, or one that a later release stored.
    #[strum(default, transparent)]
    Other(String),
}

impl From<String> for ReasonCode {
    fn from(code: String) -> Self {
        code.as_str().into()
    }
}

impl From<ReasonCode> for String {
    fn from(code: ReasonCode) -> Self {
        code.as_ref().into()
    }
}
