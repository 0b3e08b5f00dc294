//! The entries of a task's timeline. They show what was decided and done, never a model's private reasoning.

use leasehold_base::{
    fault::Failure,
    file::FileRef,
    id::{CallId, Name, ReviewId, Tag, TaskId},
    json::is_default,
    time::{Span, Time},
};
use leasehold_definitions::tool::Risk;
use serde::Serialize;
use serde_json::Value;

use super::{
    protocol::{CallStatus, Spent},
    reason::Reason,
    review::{DecisionKind, Review, ReviewKind, ReviewStatus},
    status::Status,
    thread::Speaker,
};
use crate::access::Actor;

/// An event's type and data. `task.claimed`, with `worker`, is written by the statement that claims.
#[derive(Clone, Debug, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
pub enum TaskEvent {
    #[strum(serialize = "task.submitted")]
    Submitted {
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<Actor>,
    },
    #[strum(serialize = "task.released")]
    Released {},
    #[strum(serialize = "task.parked")]
    Parked { status: Status, reason: Reason },
    #[strum(serialize = "task.pause_requested")]
    PauseRequested { by: Actor },
    #[strum(serialize = "task.resumed")]
    Resumed { by: Actor },
    #[strum(serialize = "task.cancel_requested")]
    CancelRequested { by: Option<Actor> },
    #[strum(serialize = "task.upgraded")]
    Upgraded { agent_version: u32 },
    /// `step` is the last that had been decided.
    #[strum(serialize = "message.created")]
    MessageCreated {
        id: uuid::Uuid,
        role: Speaker,
        content: String,
        #[serde(skip_serializing_if = "is_default")]
        files: Vec<FileRef>,
        step: u32,
        by: Option<Actor>,
    },
    #[strum(serialize = "thread.summarized")]
    ThreadSummarized { through_turn: i32, summary: String },
    /// The planner decided without having heard a message, and is asked again.
    #[strum(serialize = "step.dropped")]
    StepDropped { step: u32 },
    #[strum(serialize = "task.build_changed")]
    BuildChanged { build: Option<Tag> },
    #[strum(serialize = "task.compensation_started")]
    CompensationStarted { task_id: TaskId },
    #[strum(serialize = "task.succeeded")]
    Succeeded {},
    #[strum(serialize = "task.failed")]
    Failed { reason: Option<Reason> },
    #[strum(serialize = "task.refused")]
    Refused { reason: Option<Reason> },
    #[strum(serialize = "task.cancelled")]
    Cancelled { reason: Option<Reason> },
    #[strum(serialize = "lease.lost")]
    LeaseLost { lost_leases: u32 },
    #[strum(serialize = "step.decided")]
    Decided {
        step: u32,
        action: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        summary: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<Spent>,
        #[serde(skip_serializing_if = "Option::is_none")]
        first_token: Option<Span>,
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<Name>,
    },
    #[strum(serialize = "step.feedback")]
    Feedback { error: Failure },
    #[strum(serialize = "planner.failed")]
    PlannerFailed {
        attempt: u32,
        error: Failure,
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<Spent>,
    },
    #[strum(serialize = "plan.proposed")]
    PlanProposed { steps: Vec<Value> },
    #[strum(serialize = "context.shortened")]
    ContextShortened { results: usize },
    #[strum(serialize = "call.approved")]
    CallApproved { call_id: CallId, tool: String, by: Option<Actor>, right: String },
    #[strum(serialize = "call.dispatched")]
    CallDispatched { call_id: CallId, tool: String, idempotency_key: String, attempt: u32 },
    #[strum(serialize = "call.attempt_failed")]
    AttemptFailed { call_id: CallId, tool: String, attempt: u32, error: Failure },
    #[strum(serialize = "call.uncertain")]
    CallUncertain { call_id: CallId, tool: String, error: Failure },
    #[strum(serialize = "call.late_reply")]
    LateReply { call_id: CallId, tool: String },
    /// The tool has answered 202.
    #[strum(serialize = "call.accepted")]
    CallAccepted { call_id: CallId, tool: String, until: Time },
    #[strum(serialize = "call.called_back")]
    CalledBack { call_id: CallId, tool: String },
    #[strum(serialize = "call.looked_up")]
    LookedUp { call_id: CallId, tool: String, found: bool },
    #[strum(serialize = "call.settled")]
    CallSettled {
        call_id: CallId,
        tool: String,
        #[serde(skip)]
        is_known: bool,
        #[serde(skip)]
        risk: Option<Risk>,
        status: CallStatus,
        #[serde(skip_serializing_if = "is_default")]
        unconfirmed: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Failure>,
    },
    #[strum(serialize = "review.opened")]
    ReviewOpened { review_id: ReviewId, kind: ReviewKind, reason: Reason },
    /// A vote that was not the last one needed.
    #[strum(serialize = "review.voted")]
    ReviewVoted { review_id: ReviewId, by: Actor, votes: usize, approvers: usize },
    #[strum(serialize = "review.closed")]
    ReviewClosed {
        review_id: ReviewId,
        kind: ReviewKind,
        status: ReviewStatus,
        decision: Option<DecisionKind>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
        by: Option<Actor>,
    },
    #[strum(serialize = "signal.received")]
    SignalReceived { name: Name, by: Actor },
    #[strum(serialize = "children.spawned")]
    Spawned { task_ids: Vec<TaskId> },
    #[strum(serialize = "children.ended")]
    ChildrenEnded { succeeded: usize, other: usize },
}

impl TaskEvent {
    pub fn review_closed(review: &Review, by: Option<Actor>) -> Self {
        Self::ReviewClosed {
            review_id: review.id,
            kind: review.kind,
            status: review.status,
            decision: review.decision,
            tool: review.call.as_ref().map(|call| call.tool.clone()),
            by,
        }
    }

    pub fn kind(&self) -> &'static str {
        self.into()
    }
}
