//! What a request to a tool brought back.

use leasehold_base::{
    fault::{Failure, Fault, FaultKind},
    id::{CallId, TaskId},
    time::Time,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{call::Call, call_state::CallState, outcome::Outcome};

/// How one attempt at a call ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Attempt {
    /// The tool answered: it succeeded, in whole or in part, or it said no.
    Answered(Box<Outcome>),
    /// The tool did nothing, because it did not accept our credentials.
    Unauthorized(Box<Outcome>),
    /// The tool has taken the call, and will call back.
    Accepted,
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
            Self::Accepted => None,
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
    /// The lookup got no answer, and a later one may.
    Unanswered(Fault),
}

/// One dispatch of a write. An app is given it as the request's ticket.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatched {
    pub call: CallId,
    pub idempotency_key: String,
    /// Tells this dispatch from any other. Attempt numbers start again, so they cannot.
    pub at: Time,
    pub is_resend: bool,
}

impl Dispatched {
    /// `call` is as it stood when it was sent.
    pub fn of(call: &Call) -> Option<Self> {
        let (sent, is_resend) = (call.sent.as_ref()?, call.state() != CallState::Running);
        Some(Self { call: call.id, idempotency_key: sent.idempotency_key.clone(), at: sent.last_at, is_resend })
    }
}

/// What a callback's URL stands for: one request of one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallbackTicket {
    pub task: TaskId,
    pub call: CallId,
    pub revision: u32,
    /// Of a write: when it was dispatched, and whether that was a resend.
    pub dispatch: Option<(Time, bool)>,
}

impl CallbackTicket {
    pub fn of(task: TaskId, call: &Call) -> Self {
        let dispatch = Dispatched::of(call).map(|it| (it.at, it.is_resend));
        Self { task, call: call.id, revision: call.lifecycle.revision, dispatch }
    }
}

/// A write's reply that could not be committed under the lease.
#[derive(Clone, Debug)]
pub struct LateReply {
    pub to: Dispatched,
    pub attempt: Attempt,
}

impl LateReply {
    /// Gives nothing for an attempt that shows nothing.
    pub fn new(to: Dispatched, attempt: Attempt) -> Option<Self> {
        let says_nothing = matches!(&attempt, Attempt::Faulted(fault) if fault.kind == FaultKind::Uncertain);
        (!says_nothing).then_some(Self { to, attempt })
    }

    pub fn happened(&self) -> bool {
        matches!(&self.attempt, Attempt::Answered(outcome) if outcome.status.happened())
    }
}
