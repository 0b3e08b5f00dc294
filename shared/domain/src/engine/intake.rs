//! How a task begins.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Context, Hold, Transition};
use crate::{
    access::{Actor, Principal, Role},
    budget::Budget,
    change::NewTask,
    definition::{Kind, agent::Agent, schedule::Schedule},
    event::Happening,
    id::{Name, Tag, Tenant, UserName, did_you_mean},
    json,
    protocol::no_arguments,
    refusal::Refusal,
    task::{Brief, Delay, Origin, Progress, Status, Task},
    time::{self, Time},
};

const MAX_LABELS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    pub agent: String,
    #[serde(default = "no_arguments")]
    pub input: Value,
    /// Higher goes first among the tenant's tasks. 0 unless stated.
    pub priority: Option<i16>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub run_at: Option<Time>,
    /// Can only lower the agent's.
    pub budget: Option<Budget>,
    /// Of the tenant's tasks of this agent with the same key, only `concurrency_limit` run at once.
    pub concurrency_key: Option<Tag>,
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    pub labels: Option<BTreeMap<Tag, Tag>>,
}

impl Submission {
    /// `cx.owner` holds the submitter's grants.
    pub fn admit(self, by: &Principal, traceparent: Option<String>, cx: Context) -> Result<NewTask, Refusal> {
        by.require(Role::Member)?;
        let labels = self.labels.unwrap_or_default();
        if labels.len() > MAX_LABELS {
            return Err(Refusal::invalid("invalid_body", format!("a task takes up to {MAX_LABELS} labels")));
        }
        if self.run_at.is_some_and(|run_at| !time::is_plausible(run_at)) {
            return Err(Refusal::invalid("invalid_body", "`run_at` takes a year from 1970 to 9000"));
        }
        let brief =
            Brief { input: self.input, labels, concurrency_key: self.concurrency_key, traceparent, ..Brief::default() };
        let mut birth = Birth::checked(&self.agent, &by.tenant, &by.user, brief, cx)?;
        birth.task.priority = self.priority.unwrap_or_default();
        let progress = &mut birth.task.progress;
        progress.budget = progress.budget.lowered_to(self.budget.unwrap_or_default());
        progress.starts_at = self.run_at.filter(|run_at| *run_at > cx.now);
        progress.delay = progress.starts_at.map(|run_at| Delay::until(run_at, "run_at", "waiting for its start time"));
        Ok(birth.complete(Some(by.actor_in(&by.tenant))))
    }
}

impl Schedule {
    /// `cx.owner` holds the grants of the schedule's user, who must be able to submit the task.
    pub fn task(&self, name: &Name, occurrence: Time, by: Option<Actor>, cx: Context) -> Result<NewTask, Refusal> {
        if !cx.owner.has_role(Role::Member) {
            return Err(Refusal::forbidden(format!("{} is not an active member of {}", self.user, self.tenant)));
        }
        let origin = Some(Origin::Schedule { name: name.clone(), occurrence });
        let brief = Brief { input: self.input.clone(), origin, ..Brief::default() };
        Ok(Birth::checked(&self.agent, &self.tenant, &self.user, brief, cx)?.complete(by))
    }
}

/// A task that is being set up.
pub(super) struct Birth<'a> {
    pub task: Task,
    agent: &'a Agent,
    cx: Context<'a>,
}

impl<'a> Birth<'a> {
    /// A task of the agent's current version, if its owner may run it with this input.
    pub fn checked(
        agent: &str,
        tenant: &Tenant,
        owner: &UserName,
        brief: Brief,
        cx: Context<'a>,
    ) -> Result<Self, Refusal> {
        if let Some(unreadable) = cx.catalog.unreadable(Kind::Agent, agent, None) {
            return Err(Refusal::conflict("definition_unreadable", unreadable.to_string()));
        }
        let (name, (version, agent)) = agent.parse().ok().zip(cx.catalog.agent(agent)).ok_or_else(|| {
            let agent = json::cut(agent, 128);
            let hint = did_you_mean(&agent, cx.catalog.names(Kind::Agent).map(|name| &**name));
            Refusal::invalid("unknown_agent", format!("there is no agent `{agent}`{hint}"))
        })?;
        let birth = Self::new((name, version, agent), tenant, owner, brief, cx)?;
        let input = &birth.task.brief.input;
        (json::admit(input).and_then(|()| agent.input_schema.as_ref().map_or(Ok(()), |schema| schema.check(input))))
            .map_err(|message| Refusal::invalid("invalid_input", format!("the input does not fit: {message}")))?;
        Ok(birth)
    }

    pub fn new(
        (name, agent_version, agent): (Name, u32, &'a Agent),
        tenant: &Tenant,
        owner: &UserName,
        brief: Brief,
        cx: Context<'a>,
    ) -> Result<Self, Refusal> {
        if !cx.owner.permit(agent.permission.as_ref()) {
            let need =
                agent.permission.as_ref().map_or("an active owner".into(), |it| format!("the permission `{it}`"));
            return Err(Refusal::forbidden(format!("the agent `{name}` needs {need}")));
        }
        let task = Task {
            id: (cx.new_id)().into(),
            tenant: tenant.clone(),
            owner: owner.clone(),
            agent: name,
            agent_version,
            queue: agent.queue.clone(),
            priority: 0,
            parent: None,
            brief: brief.into(),
            // Placed by `complete`.
            status: Status::Waiting,
            step: 0,
            epoch: 0,
            checkpoint: 0,
            inbox: 0,
            last_event: 0,
            wake_at: None,
            waits_for: None,
            last_try: false,
            created_at: cx.now,
            finished_at: None,
            progress: Progress { budget: agent.budget, ..Progress::default() },
            calls: Vec::new(),
            reviews: Vec::new(),
            signals: Vec::new(),
        };
        Ok(Self { task, agent, cx })
    }

    pub fn complete(mut self, by: Option<Actor>) -> NewTask {
        let mut transition = Transition::with_agent(&mut self.task, self.agent, self.cx);
        transition.record(Happening::Submitted { by });
        transition.place(Hold::Outside);
        let change = transition.change;
        NewTask { task: self.task, change, steps_from: None }
    }
}
