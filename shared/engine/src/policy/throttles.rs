//! The limits across the fleet that a whole task runs under.

use std::num::NonZeroU32;

use leasehold_definitions::{agent::Agent, pacing::Throttle};

use crate::model::task::Task;

/// What a task must hold for as long as it runs: its concurrency key, then its tenant's quota.
pub fn of_task(task: &Task, agent: &Agent, max_running: Option<NonZeroU32>) -> Vec<Throttle> {
    let keyed = task.spec.concurrency_key.as_ref().map(|key| Throttle {
        name: format!("{} for the key `{key}` of {}", Throttle::name("agent", &task.agent), task.tenant),
        slots: Some(agent.concurrency_limit),
        rate: None,
    });
    keyed.into_iter().chain(Throttle::new("tenant", &task.tenant, max_running, None)).collect()
}
