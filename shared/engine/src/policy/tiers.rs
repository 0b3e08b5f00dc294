//! Whether a call has a standing approval, and if not, how many people it needs.

use leasehold_base::id::Name;
use leasehold_definitions::{approval::Tier, rule::Rule, tool::Tool};

use super::gate::CallScope;
use crate::model::{call::Call, outcome::Outcome, protocol::CallStatus, task::Task};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Applies,
    /// It would, had the task read nothing untrusted.
    Withheld,
    Lacking,
}

/// The first that matches among those that `is_wanted`. A rule that fails denies the call.
fn first<'a>(
    (task, call, tool): (&Task, &Call, &'a Tool),
    is_wanted: impl Fn(&Tier) -> bool,
) -> Result<Option<&'a Tier>, Box<Outcome>> {
    if tool.approval.tiers.is_empty() {
        return Ok(None);
    }
    let scope = CallScope::new(task, call);
    for tier in tool.approval.tiers.iter().filter(|tier| is_wanted(tier)) {
        let failed =
            |error| Outcome::error(CallStatus::Denied, "not_allowed", format!("a tier's rule failed: {error}"));
        if tier.when.as_ref().map_or(Ok(true), |rule| rule.holds(&scope.variables())).map_err(failed)? {
            return Ok(Some(tier));
        }
    }
    Ok(None)
}

pub fn standing(task: &Task, call: &Call, tool: &Tool) -> Result<Standing, Box<Outcome>> {
    let is_auto = || {
        let holds = |rule: &Rule| rule.holds(&CallScope::new(task, call).variables());
        tool.approval.auto.as_ref().is_some_and(|rule| holds(rule) == Ok(true))
    };
    let would_stand = first((task, call, tool), |_| true)?.map_or_else(is_auto, |tier| tier.approvers == 0);
    Ok(match would_stand && !call.require_approval {
        true if untrusted(task, tool).is_empty() => Standing::Applies,
        true => Standing::Withheld,
        false => Standing::Lacking,
    })
}

/// The tier that applies when the call goes to people. Standing tiers are passed over.
pub fn for_people<'a>(task: &Task, call: &Call, tool: &'a Tool) -> Result<Option<&'a Tier>, Box<Outcome>> {
    first((task, call, tool), |tier| tier.approvers > 0)
}

/// What the task has read that counts against this tool's standing approval.
pub fn untrusted(task: &Task, tool: &Tool) -> Vec<Name> {
    task.progress.untrusted.iter().filter(|read| !tool.approval.ignore_untrusted.contains(read)).cloned().collect()
}
