//! Tasks and calls as the API, the CLI and outgoing events show them.

use std::collections::BTreeMap;

use leasehold_base::queue::Queue;
use leasehold_base::{
    fault::Failure,
    id::{CallId, Name, Tag, TaskId, Tenant, UserName},
    json::is_default,
    payload::Payload,
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::{budget::Budget, tool::Risk};
use leasehold_engine::{
    access::Principal,
    model::{
        call::{Approval, Call},
        call_state::CallState,
        protocol::CallStatus,
        reason::Reason,
        review::Review,
        spec::Origin,
        status::Status,
        task::Task,
        usage::UsageView,
    },
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::timeline::Event;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Task)]
pub struct TaskView {
    pub id: TaskId,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub agent_version: u32,
    pub status: Status,
    /// Set whenever the task waits or ended badly.
    pub reason: Option<Reason>,
    pub version: i64,
    pub step: u32,
    #[schema(value_type = Value)]
    pub input: Payload,
    #[schema(value_type = Value)]
    pub output: Payload,
    pub usage: UsageView,
    pub budget: Budget,
    /// Its agent's, or `app:NAME` with any `:BUILD` while it needs an app.
    #[schema(value_type = Name)]
    pub queue: Queue,
    /// The build of the app that made its last decision.
    #[serde(default)]
    pub build: Option<Tag>,
    pub priority: i16,
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: BTreeMap<Tag, Tag>,
    pub concurrency_key: Option<Tag>,
    pub parent_id: Option<TaskId>,
    pub origin: Option<Origin>,
    /// The key of the thread whose turn it is.
    #[serde(default)]
    pub thread: Option<Tag>,
    /// The gateway that it was started through.
    #[serde(default)]
    pub gateway: Option<Name>,
    /// It sends no write.
    #[serde(default)]
    pub shadow: bool,
    /// The task whose input a shadow runs on.
    #[serde(default)]
    pub shadow_of: Option<TaskId>,
    /// The task that undoes this one's writes.
    pub compensation_id: Option<TaskId>,
    /// The names of the signals that no step has taken, oldest first.
    #[serde(default)]
    pub pending_signals: Vec<Name>,
    /// How many of its writes failed, but may have happened all the same.
    #[serde(default)]
    pub unconfirmed_writes: usize,
    /// The untrusted tools whose results have reached it.
    #[serde(default)]
    pub untrusted: Vec<Name>,
    /// Its payloads have been erased.
    pub erased: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

impl TaskView {
    /// The pending signals, each name once with its count.
    pub fn signals_in_words(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.pending_signals.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        let words =
            counts.iter().map(|(name, count)| if *count > 1 { format!("{name} ({count})") } else { name.to_string() });
        words.collect::<Vec<_>>().join(", ")
    }

    /// Without its payloads, if this user knows of it only as an operator.
    pub fn shown_to(task: &Task, by: &Principal) -> Result<Self, Refusal> {
        by.may_know("task", &task.tenant, &task.owner)?;
        let view = Self::from(task);
        Ok(if by.may_see("task", &task.tenant, &task.owner).is_ok() { view } else { view.without_payloads() })
    }

    fn without_payloads(self) -> Self {
        let reason = self.reason.as_ref().map(Reason::without_payload);
        Self {
            reason,
            input: Payload::NULL,
            output: Payload::NULL,
            labels: BTreeMap::new(),
            concurrency_key: None,
            thread: None,
            ..self
        }
    }
}

impl From<&Task> for TaskView {
    fn from(task: &Task) -> Self {
        Self {
            id: task.id,
            tenant: task.tenant.clone(),
            owner: task.owner.clone(),
            agent: task.agent.clone(),
            agent_version: task.agent_version,
            status: task.status,
            reason: task.progress.outcome.reason.clone(),
            version: task.version(),
            step: task.step,
            input: task.spec.shown_input(),
            output: task.progress.output.clone(),
            usage: (&task.progress.spending.usage).into(),
            budget: task.progress.spending.budget.with_defaults(),
            queue: task.queue.clone(),
            build: task.progress.build.clone(),
            priority: task.priority,
            labels: task.spec.labels.clone(),
            concurrency_key: task.spec.concurrency_key.clone(),
            parent_id: task.parent,
            origin: task.spec.origin.clone(),
            thread: task.spec.turn().map(|thread| thread.key.clone()),
            gateway: task.spec.gateway.clone(),
            shadow: task.spec.shadow,
            shadow_of: task.spec.shadow_of,
            compensation_id: task.progress.outcome.compensation,
            pending_signals: task.signals.iter().map(|signal| signal.name.clone()).collect(),
            unconfirmed_writes: task.progress.unconfirmed.iter().filter(|it| it.write.task_id == task.id).count(),
            untrusted: task.progress.untrusted.iter().cloned().collect(),
            erased: task.progress.outcome.erased,
            created_at: task.created_at,
            finished_at: task.finished_at,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Call)]
pub struct CallView {
    pub id: CallId,
    /// Zero for a write that a fork inherited.
    pub step: u32,
    pub position: u32,
    pub tool: String,
    pub tool_version: Option<u32>,
    pub risk: Option<Risk>,
    #[schema(value_type = Value)]
    pub arguments: Payload,
    pub state: CallState,
    pub version: u32,
    pub revision: u32,
    pub requested_by: UserName,
    pub revised_by: Option<UserName>,
    pub plan_hash: Option<String>,
    pub target: Option<String>,
    pub impact: Option<String>,
    pub approval: Option<Approval>,
    pub idempotency_key: Option<String>,
    pub attempts: u32,
    /// What the call waits for, besides a person.
    pub waiting: Option<Reason>,
    /// How it ended, as the planner was told.
    pub status: Option<CallStatus>,
    #[schema(value_type = Value)]
    pub result: Payload,
    /// The result of a write that happened.
    #[schema(value_type = Value)]
    pub receipt: Payload,
    pub error: Option<Failure>,
    pub note: Option<String>,
    pub deduplicated: bool,
    /// The write failed, but may have happened all the same.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
    /// Those of the reply's headers that the tool's `result.headers` keeps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// What an MCP server said beside its structured result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub proposed_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub sent_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub settled_at: Option<Time>,
}

impl CallView {
    pub fn new(call: &Call, owner: &UserName) -> Self {
        let (outcome, request) = (call.outcome.as_ref(), call.request.as_ref());
        let result = outcome.map(|outcome| outcome.result.clone()).unwrap_or_default();
        Self {
            id: call.id,
            step: call.step,
            position: call.position,
            tool: call.tool.clone(),
            tool_version: call.admitted.map(|admitted| admitted.tool_version),
            risk: call.admitted.map(|admitted| admitted.risk),
            arguments: call.shown_arguments(),
            state: call.state(),
            version: call.lifecycle.version,
            revision: call.lifecycle.revision,
            requested_by: owner.clone(),
            revised_by: call.revised_by.clone(),
            plan_hash: request.map(|request| request.hash.clone()),
            target: request.map(|request| request.target.clone()),
            impact: request.and_then(|request| request.impact.clone()),
            approval: call.approval.clone(),
            idempotency_key: call.idempotency_key().map(str::to_owned),
            attempts: call.attempts,
            waiting: call.waits_for(),
            status: outcome.map(|outcome| outcome.status),
            receipt: if call.is_write() && call.happened() { result.clone() } else { Payload::NULL },
            result,
            error: outcome.and_then(|outcome| outcome.error.clone()),
            note: outcome.and_then(|outcome| outcome.note.clone()),
            deduplicated: outcome.is_some_and(|outcome| outcome.deduplicated),
            unconfirmed: outcome.is_some_and(|outcome| outcome.unconfirmed),
            headers: outcome.map(|outcome| outcome.headers.clone()).unwrap_or_default(),
            text: outcome.and_then(|outcome| outcome.text.clone()),
            proposed_at: call.proposed_at,
            sent_at: call.sent.as_ref().map(|sent| sent.first_at),
            settled_at: call.settled_at,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskRecord {
    pub task: TaskView,
    pub events: Vec<Event>,
    pub calls: Vec<CallView>,
    pub reviews: Vec<Review>,
    /// Oldest first.
    #[serde(default)]
    pub signals: Vec<SignalView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Signal)]
pub struct SignalView {
    pub name: Name,
    #[schema(value_type = Value)]
    pub payload: Payload,
}
