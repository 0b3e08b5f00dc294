//! What a request to a tool brought back.

use leasehold_base::fault::{Failure, Fault};
use serde_json::Value;

use super::outcome::Outcome;

/// How one attempt at a call ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Attempt {
    /// The tool answered: it succeeded, in whole or in part, or it said no.
    Answered(Box<Outcome>),
    /// The tool did nothing, because it did not accept our credentials.
    Unauthorized(Box<Outcome>),
    Faulted(Fault),
}

impl From<Outcome> for Attempt {
    fn from(outcome: Outcome) -> Self {
        Self::Answered(outcome.into())
    }
}

impl Attempt {
    /// Nothing if the call succeeded.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Answered(outcome) | Self::Unauthorized(outcome) => outcome.error.as_ref(),
            Self::Faulted(fault) => Some(&fault.failure),
        }
    }
}

/// What a lookup learnt about a write whose outcome is unknown.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Found(Value),
    /// Proves nothing: a slow first request may still land. The text says what the lookup answered.
    Nothing(String),
}
