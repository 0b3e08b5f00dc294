//! How much of a task's history each piece of work looks at.

use leasehold_definitions::agent::Agent;

use crate::model::{history::Detail, protocol::Action};

/// Only a model is shown its earlier results again.
pub fn to_plan(agent: &Agent) -> Detail {
    if agent.planner.model.is_some() { Detail::Everything } else { Detail::Writes }
}

/// Acceptance checks read every call, and a compensation also undoes writes that are unconfirmed.
pub fn to_take(action: &Action, agent: &Agent) -> Detail {
    match action {
        Action::Finish { .. } if !agent.accept.is_empty() => Detail::Everything,
        Action::Fail { compensate: true, .. } => Detail::Everything,
        _ => Detail::Writes,
    }
}
