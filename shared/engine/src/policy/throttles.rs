//! The limits across the fleet that a whole task runs under.

use std::num::NonZeroU32;

use leasehold_definitions::{agent::Agent, pacing::Throttle};

use crate::model::task::Task;

/// What a task must hold for as long as it runs: its concurrency key, then its tenant's quota.
pub fn of_task(task: &Task, agent: &Agent, max_running: Option<NonZeroU32>) -> Vec<Throttle> {
    let keyed = of_key(task).map(|name| Throttle { name, slots: Some(agent.concurrency_limit), rate: None });
    keyed.into_iter().chain(Throttle::new("tenant", &task.tenant, max_running, None)).collect()
}

/// The name of the throttle of the task's concurrency key. The store knows such a name by its first word.
pub fn of_key(task: &Task) -> Option<String> {
    let key = task.spec.concurrency_key.as_ref()?;
    // The name is stored, and functions of the schema match its start.
    Some(format!("{} for the key `{key}` of {}", Throttle::name("agent", &task.agent), task.tenant))
}
