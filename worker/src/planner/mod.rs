//! Asks a task's planner for its next decision.

mod http;
mod model;

use leasehold_domain::{
    definition::{agent::PlannerKind, secret::Settings},
    fault::Fault,
    gate::Gate,
    history::History,
    planner::{compensation, workflow},
    protocol::{Decision, Request, TaskFacts},
};
use leasehold_outbound::{http::within, secrets::Secrets};
use leasehold_store::Snapshot;

use crate::errand::Errand;

pub(crate) async fn decide(errand: &Errand, step: u32, history: &History) -> Result<Decision, Fault> {
    let (Snapshot { task, owner, catalog, .. }, agent) = (&*errand.snapshot, errand.agent());
    let request = Request {
        task: TaskFacts {
            id: task.id,
            agent: &task.agent,
            tenant: &task.tenant,
            user: &task.owner,
            input: &task.brief.input,
        },
        step,
        state: &history.state,
        log: history.log().collect(),
        observations: task.observations(),
        tools: Gate { catalog, agent, owner }.offers(),
        remaining: task.progress.budget.remaining(&task.progress.usage),
    };
    let (timeout, mut secrets) = (agent.planner.timeout(), errand.secrets());
    let decided = match (&task.brief.undo, agent.planner.kind()) {
        (Some(undo), _) => Ok(compensation::decide(undo, &request)),
        (None, PlannerKind::Workflow(steps)) => Ok(workflow::decide(steps, &request)),
        (None, PlannerKind::Http(endpoint)) => {
            within(timeout, http::decide(errand, endpoint, &request, &mut secrets)).await
        }
        (None, PlannerKind::Model(name)) => {
            within(timeout, Box::pin(model::decide(errand, name, &request, history, &mut secrets))).await
        }
    };
    decided.map_err(|fault| secrets.redact_fault(fault))
}

/// The headers that a planner's or a model's definition asks for.
async fn own_headers(
    headers: &Settings,
    task: &TaskFacts<'_>,
    secrets: &mut Secrets,
) -> Result<Vec<(String, String)>, Fault> {
    let (tenant, user) = ((**task.tenant).into(), (**task.user).into());
    let mut filled = vec![("content-type".into(), "application/json".into())];
    filled.extend(secrets.fill(headers, &[("input", task.input), ("tenant", &tenant), ("user", &user)]).await?);
    Ok(filled)
}
