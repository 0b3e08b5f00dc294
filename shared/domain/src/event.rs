//! The entries of a task's timeline. They show what was decided and done, never a model's private reasoning.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    access::Actor,
    fault::Failure,
    id::{CallId, Name, ReviewId, TaskId},
    json,
    protocol::{CallStatus, Spent},
    review::{DecisionKind, ReviewKind, ReviewStatus},
    task::{Reason, Status},
    text::counted,
    time::Time,
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// From 1, without gaps.
    pub seq: i64,
    #[serde(rename = "type")]
    pub kind: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub data: Value,
}

/// An event's type and data. `task.claimed`, with `worker`, is written by the statement that claims.
#[derive(Clone, Debug, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
pub enum Happening {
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
        first_token: Option<crate::time::Span>,
    },
    #[strum(serialize = "step.feedback")]
    Feedback { error: Failure },
    #[strum(serialize = "planner.failed")]
    PlannerFailed { attempt: u32, error: Failure },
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
    #[strum(serialize = "call.looked_up")]
    LookedUp { call_id: CallId, tool: String, found: bool },
    #[strum(serialize = "call.settled")]
    CallSettled {
        call_id: CallId,
        tool: String,
        #[serde(skip)]
        is_known: bool,
        #[serde(skip)]
        risk: Option<crate::definition::tool::Risk>,
        #[serde(skip)]
        cost: Option<crate::money::Money>,
        status: CallStatus,
        #[serde(skip_serializing_if = "crate::is_default")]
        unconfirmed: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Failure>,
    },
    #[strum(serialize = "review.opened")]
    ReviewOpened { review_id: ReviewId, kind: ReviewKind, reason: Reason },
    #[strum(serialize = "review.closed")]
    ReviewClosed {
        review_id: ReviewId,
        kind: ReviewKind,
        status: ReviewStatus,
        decision: Option<DecisionKind>,
        by: Option<Actor>,
    },
    #[strum(serialize = "signal.received")]
    SignalReceived { name: Name, by: Actor },
    #[strum(serialize = "children.spawned")]
    Spawned { task_ids: Vec<TaskId> },
    #[strum(serialize = "children.ended")]
    ChildrenEnded { succeeded: usize, other: usize },
}

impl Event {
    /// What matters about it to someone who is watching, in a line.
    pub fn facts(&self) -> String {
        let data = &self.data;
        let text = |value: &Value| {
            if value.is_null() { String::new() } else { json::cut(&json::text(value), 200).into_owned() }
        };
        let facts = match self.kind.as_str() {
            // Erased.
            _ if data.as_object().is_none_or(serde_json::Map::is_empty) => Vec::new(),
            "task.claimed" => vec![format!("by {}", text(&data["worker"]))],
            "step.decided" => vec![format!("step {}: {}", data["step"], text(&data["action"])), text(&data["summary"])],
            "call.dispatched" => vec![text(&data["tool"]), format!("key {}", text(&data["idempotency_key"]))],
            "call.looked_up" => {
                vec![text(&data["tool"]), if data["found"] == true { "found" } else { "not found" }.into()]
            }
            "review.opened" | "task.parked" => vec![text(&data["reason"]["message"])],
            "children.spawned" => vec![counted(data["task_ids"].as_array().map_or(0, Vec::len), "task")],
            "plan.proposed" => vec![text(&data["steps"])],
            "context.shortened" => vec![format!("the oldest {} results", data["results"])],
            _ => {
                let by = data["by"]["user"].as_str().map(|user| format!("by {user}"));
                let outcome = if data["decision"].is_null() { &data["status"] } else { &data["decision"] };
                let what = [&data["tool"], &data["name"], &data["kind"], outcome].map(text);
                let doubt = (data["unconfirmed"] == true).then(|| "but may have happened".into());
                let why = [&data["error"]["message"], &data["reason"]["message"]].map(text);
                what.into_iter().chain(doubt).chain(why).chain(by).collect()
            }
        };
        facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(", ")
    }
}

impl Happening {
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}
