//! Sets up a new task.

use leasehold_base::{
    id::{Name, TaskId, Tenant, UserName, did_you_mean},
    json,
    payload::Payload,
    queue::Queue,
    refusal::Refusal,
    schema::Schema,
};
use leasehold_definitions::{agent::Agent, definition::Kind};
use serde_json::Value;

use super::status;
use crate::{
    access::Actor,
    commands::transition::{Context, LeaseAction, Transition},
    model::{
        change::NewTask,
        event::TaskEvent,
        progress::{Progress, Spending},
        spec::{Origin, TaskSpec, Undo},
        status::Status,
        task::{Calls, Task},
    },
};

/// A task that is being set up.
pub(crate) struct TaskBuilder<'a> {
    pub task: Task,
    agent: &'a Agent,
    cx: Context<'a>,
}

impl<'a> TaskBuilder<'a> {
    /// A task that its owner may run with this input. Unless a version is named, the agent's rollout picks one.
    pub fn checked(
        (agent, version): (&str, Option<u32>),
        input: &Value,
        tenant: &Tenant,
        owner: &UserName,
        spec: TaskSpec,
        cx: Context<'a>,
    ) -> Result<Self, Refusal> {
        let (name, live, _) = usable_agent(agent, cx)?;
        let drawn = || cx.catalog.rollouts.get(agent).map_or(live, |it| it.draw(|| (cx.new_id)().as_u128() as u32));
        let version = version.unwrap_or_else(drawn);
        let agent = agent_at(&name, version, cx)?;
        let builder =
            Self::new((name, version, agent), tenant, owner, TaskSpec { input: Payload::of(input), ..spec }, cx)?;
        let check = if agent.mask.is_empty() { Schema::check } else { Schema::check_privately };
        (json::admit(input).and_then(|()| agent.input_schema.as_ref().map_or(Ok(()), |schema| check(schema, input))))
            .map_err(|message| Refusal::invalid("invalid_input", format!("the input does not fit: {message}")))?;
        Ok(builder)
    }

    pub fn new(
        (name, agent_version, agent): (Name, u32, &'a Agent),
        tenant: &Tenant,
        owner: &UserName,
        mut spec: TaskSpec,
        cx: Context<'a>,
    ) -> Result<Self, Refusal> {
        check_permission(&name, agent, cx)?;
        // A fork keeps its original's too, whichever version it runs.
        spec.mask.0.extend(agent.mask.0.iter().filter(|path| !spec.mask.0.contains(path)).cloned().collect::<Vec<_>>());
        if spec.shadow {
            check_shadow(&name, agent, cx)?;
            spec.concurrency_key = None;
        }
        let task = Task {
            id: (cx.new_id)().into(),
            tenant: tenant.clone(),
            owner: owner.clone(),
            agent: name,
            agent_version,
            queue: Queue::Named(agent.queue.clone()),
            priority: 0,
            parent: None,
            spec: spec.into(),
            // `complete` works out the real one.
            status: Status::Waiting,
            step: 0,
            epoch: 0,
            checkpoint: 0,
            external_version: 0,
            last_event: 0,
            wake_at: None,
            waits_for: None,
            last_try: false,
            created_at: cx.now,
            finished_at: None,
            progress: Progress {
                spending: Spending { budget: agent.budget, ..Spending::default() },
                ..Progress::default()
            },
            calls: Calls::default(),
            reviews: Vec::new(),
            signals: Vec::new(),
        };
        Ok(Self { task, agent, cx })
    }

    pub fn complete(self, by: Option<Actor>) -> NewTask {
        self.complete_with(by, |_| {})
    }

    pub fn complete_with(mut self, by: Option<Actor>, first: impl FnOnce(&mut Transition)) -> NewTask {
        let mut transition = Transition::with_agent(&mut self.task, self.agent, self.cx);
        transition.record(TaskEvent::Submitted { by });
        first(&mut transition);
        status::update(&mut transition, LeaseAction::Outside);
        let change = transition.change;
        NewTask { task: self.task, change, steps_from: None }
    }
}

/// The current version, if the owner may use it.
pub(crate) fn usable_agent<'a>(agent: &str, cx: Context<'a>) -> Result<(Name, u32, &'a Agent), Refusal> {
    if let Some(unreadable) = cx.catalog.unreadable(Kind::Agent, agent, None) {
        return Err(unreadable.into());
    }
    let (name, (version, agent)) = agent.parse().ok().zip(cx.catalog.agent(agent)).ok_or_else(|| {
        let agent = json::cut(agent, 128);
        let hint = did_you_mean(&agent, cx.catalog.names(Kind::Agent).map(|name| &**name));
        Refusal::invalid("unknown_agent", format!("there is no agent `{agent}`{hint}"))
    })?;
    check_permission(&name, agent, cx).map(|()| (name, version, agent))
}

pub(crate) fn agent_at<'a>(name: &Name, version: u32, cx: Context<'a>) -> Result<&'a Agent, Refusal> {
    if let Some(unreadable) = cx.catalog.unreadable(Kind::Agent, name, Some(version)) {
        return Err(unreadable.into());
    }
    let unknown = || Refusal::invalid("unknown_version", format!("the agent `{name}` has no version {version}"));
    cx.catalog.agent_at(name, version).ok_or_else(unknown)
}

fn check_shadow(name: &Name, agent: &Agent, cx: Context) -> Result<(), Refusal> {
    if cx.catalog.keeps_format_1 {
        return Err(Refusal::not_finalized("a shadow"));
    }
    let message =
        format!("the planner of `{name}` is your own code, which really runs; to allow that, set `planner.shadow`");
    if agent.planner.may_shadow() { Ok(()) } else { Err(Refusal::invalid("shadow_not_allowed", message)) }
}

fn check_permission(name: &Name, agent: &Agent, cx: Context) -> Result<(), Refusal> {
    if cx.owner.permit(agent.permission.as_ref()) {
        return Ok(());
    }
    let need = agent.permission.as_ref().map_or("an active owner".into(), |it| format!("the permission `{it}`"));
    Err(Refusal::forbidden(format!("the agent `{name}` needs {need}")))
}

/// How a fork differs from its original.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variation {
    pub version: Option<u32>,
    pub shadow: bool,
}

/// A task of the same owner and agent.
pub(crate) fn relative<'a>(
    t: &Transition<'a>,
    origin: Origin,
    undo: Option<Vec<Undo>>,
    Variation { version, shadow }: Variation,
) -> Result<TaskBuilder<'a>, Refusal> {
    let task = &*t.task;
    if let Some(unreadable) = task.unreadable(t.cx.catalog) {
        return Err(unreadable.into());
    }
    let (shadow, shadow_of) = (shadow || task.spec.shadow, task.spec.shadow_of.or(shadow.then_some(task.id)));
    let spec = TaskSpec { origin: Some(origin), undo, inherits_from: None, shadow, shadow_of, ..(*task.spec).clone() };
    let version = version.unwrap_or(task.agent_version);
    task.check_not_erased()?;
    let mut builder = TaskBuilder::new(
        (task.agent.clone(), version, agent_at(&task.agent, version, t.cx)?),
        &task.tenant,
        &task.owner,
        spec,
        t.cx,
    )?;
    (builder.task.priority, builder.task.progress.untrusted) = (task.priority, task.progress.untrusted.clone());
    Ok(builder)
}

pub(crate) fn adopt(t: &mut Transition, new: NewTask) -> TaskId {
    let id = new.task.id;
    t.change.new_tasks.push(new);
    id
}
