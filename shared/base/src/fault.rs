//! What went wrong outside Leasehold, in the terms that decide what happens next.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{json, time::Span};

/// Enough for any useful error, and little enough to repeat in events and prompts.
const MAX_MESSAGE_BYTES: usize = 2048;

pub fn bounded(message: &str) -> String {
    json::cut(message, MAX_MESSAGE_BYTES).into_owned()
}

/// An error as a planner and the record see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub code: String,
    pub message: String,
    pub retryable: bool,
}

impl Failure {
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self { code: code.into(), message: bounded(message.as_ref()), retryable: false }
    }
}

/// A request to a planner or tool that brought no usable answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", failure.message)]
pub struct Fault {
    pub kind: FaultKind,
    pub failure: Failure,
    pub retry_after: Option<Span>,
    /// Of the HTTP reply, if there was one.
    pub status: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Nothing was done, and a later try may work: a refused connection, a 429.
    NotSent,
    /// Something may have been done: a timeout, a broken connection, a 5xx.
    Uncertain,
    /// Nothing was done, and no try will work until a person acts: a missing secret, a revoked key.
    Permanent,
    /// The model's context is full even with every result shortened.
    ContextFull,
}

impl Fault {
    pub fn new(kind: FaultKind, code: &str, message: impl AsRef<str>) -> Self {
        let retryable = matches!(kind, FaultKind::NotSent | FaultKind::Uncertain);
        Self { kind, failure: Failure { retryable, ..Failure::new(code, message) }, retry_after: None, status: None }
    }

    pub fn not_sent(code: &str, message: impl AsRef<str>) -> Self {
        Self::new(FaultKind::NotSent, code, message)
    }

    pub fn uncertain(code: &str, message: impl AsRef<str>) -> Self {
        Self::new(FaultKind::Uncertain, code, message)
    }

    pub fn permanent(code: &str, message: impl AsRef<str>) -> Self {
        Self::new(FaultKind::Permanent, code, message)
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    pub fn is_unauthorized(&self) -> bool {
        self.status == Some(401)
    }

    pub fn retry_after(self, retry_after: Option<Span>) -> Self {
        Self { retry_after, ..self }
    }
}
