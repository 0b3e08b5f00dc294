//! Asks a task's planner for its next decision.

mod app;
mod background;
mod built_in;
mod http;
mod interface;
mod model;
mod own_code;

use leasehold_base::{fault::Fault, id::Name};
use leasehold_definitions::agent::{Agent, PlannerKind};
use leasehold_engine::{
    model::{
        history::History,
        protocol::{Decision, Request, TaskFacts},
        task::Task,
    },
    policy::gate::Gate,
};
use leasehold_outbound::http::within;
use leasehold_store::Snapshot;

use self::{
    interface::{Planner, Question},
    own_code::OwnCode,
};
use crate::work_item::WorkItem;

/// `model` is the one to ask in place of the agent's own.
pub(crate) async fn decide(
    item: &WorkItem,
    step: u32,
    model: Option<&Name>,
    history: &History,
) -> Result<Decision, Fault> {
    let (Snapshot { task, owner, catalog, .. }, agent) = (&*item.snapshot, item.agent());
    let (log_start, log) = history.wanted_log();
    let takes_messages = match agent.planner.kind() {
        PlannerKind::App(_) => Some(true),
        PlannerKind::Http(_) => Some(agent.planner.messages),
        PlannerKind::Model(_) | PlannerKind::Workflow(_) | PlannerKind::SingleCall => None,
    };
    let messages = task.progress.talk.unheard.iter().filter_map(|said| Some(said.as_observation(takes_messages?)));
    let request = Request {
        task: TaskFacts {
            id: task.id,
            agent: &task.agent,
            tenant: &task.tenant,
            user: &task.owner,
            input: &task.spec.input,
            shadow: task.spec.shadow,
        },
        step,
        state: &history.state,
        log,
        log_start,
        observations: task.observations().into_iter().chain(messages).collect(),
        tools: Gate { catalog, agent, owner }.offers(),
        remaining: task.progress.spending.budget.remaining(&task.progress.spending.usage),
    };
    let (planner, mut secrets) = (planner_of(task, agent, model), item.secrets());
    let question = Question { item, request: &request, history, secrets: &mut secrets };
    let mut decided = within(agent.planner.timeout(), planner.decide(question)).await;
    if decided.as_ref().is_err_and(Fault::is_unauthorized) && secrets.renew_tokens() {
        let question = Question { item, request: &request, history, secrets: &mut secrets };
        decided = within(agent.planner.timeout(), planner.decide(question)).await;
    }
    let build = item.app_slot.get().and_then(|slot| slot.connection.hello.build.clone());
    let decision = decided.map_err(|fault| secrets.redact_fault(fault))?;
    let foreign_files = item.claim_files(&decision.action).await?;
    Ok(Decision { build, steers_heard: task.progress.talk.steers, foreign_files, ..decision })
}

fn planner_of<'a>(task: &'a Task, agent: &'a Agent, model: Option<&'a Name>) -> Box<dyn Planner + 'a> {
    match (&task.spec.undo, agent.planner.kind()) {
        (Some(undo), _) => Box::new(built_in::Compensation(undo)),
        (None, PlannerKind::Workflow(steps)) => Box::new(built_in::Workflow(steps)),
        (None, PlannerKind::SingleCall) => Box::new(built_in::SingleCall),
        (None, PlannerKind::Http(endpoint)) => Box::new(OwnCode(endpoint)),
        (None, PlannerKind::App(_)) => Box::new(OwnCode(app::App)),
        (None, PlannerKind::Model(name)) => Box::new(model::ModelPlanner(model.unwrap_or(name))),
    }
}
