//! Who may run which version of an agent.

use leasehold_base::refusal::Refusal;
use leasehold_definitions::catalog::Catalog;

use crate::access::{Principal, Role};

/// Naming an old version must be no way to a tool that has since been taken from the agent.
pub fn check_named(by: &Principal, catalog: &Catalog, agent: &str, version: u32) -> Result<(), Refusal> {
    let (Some(named), Some((_, live))) = (catalog.agent_at(agent, version), catalog.agent(agent)) else {
        return Ok(());
    };
    let is_in_use = catalog.rollout(agent).is_some_and(|rollout| rollout.runs(version));
    if is_in_use || named.is_within(live) || by.grants.has_role(Role::Admin) {
        return Ok(());
    }
    Err(Refusal::forbidden(format!(
        "version {version} of `{agent}` can do more than the live one, so it needs an admin"
    )))
}
