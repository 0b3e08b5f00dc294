//! A person starts an ended task again from one of its steps.

use std::mem::discriminant;

use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_definitions::agent::Agent;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    lifecycle::{
        builder::{self, Variation},
        ending,
    },
    transition::Transition,
};
use crate::{
    access::Principal,
    model::{call::Call, history::History, outcome::Outcome, spec::Origin, task::Task},
    policy::versions,
};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Fork)]
pub struct ForkRequest {
    /// The first step to decide again. The last one, unless stated.
    pub step: Option<u32>,
    /// Of the agent. The original's, unless stated.
    pub version: Option<u32>,
    /// Its reads are real, but it sends no write and asks nobody.
    #[serde(default)]
    pub shadow: bool,
}

/// What a fork must know of the tasks below its original.
#[derive(Default)]
pub struct Descendants {
    pub tasks: Vec<Task>,
    /// Some have been removed, so nobody knows any more what they wrote.
    pub has_gaps: bool,
    /// Their writes that happened, and those that the original inherits from a fork above it.
    pub writes: Vec<Call>,
}

/// Decides again from `step` on (the last step, unless stated). Every write already made, by the task or by a
/// descendant, stays made: the fork and its own descendants get its result if they propose it again.
pub(super) fn handle(
    t: &mut Transition,
    by: &Principal,
    ForkRequest { step, version, shadow }: ForkRequest,
    history: &History,
    below: &Descendants,
) -> Result<TaskId, Refusal> {
    ending::check_final(t, by)?;
    check_inheritable(t, below)?;
    let (task, last) = (&*t.task, t.task.step + 1);
    let other = version.filter(|version| *version != task.agent_version);
    other.into_iter().try_for_each(|version| versions::check_named(by, t.cx.catalog, &task.agent, version))?;
    let can_go_on = match other.map(|version| builder::agent_at(&task.agent, version, t.cx)).transpose()? {
        Some(Agent { planner, .. }) => {
            discriminant(&planner.kind()) == discriminant(&t.agent.planner.kind()) && !planner.is_fixed()
        }
        None => true,
    };
    let step = step.unwrap_or(if can_go_on { task.step.max(1) } else { 1 });
    if step > 1 && !can_go_on {
        let message =
            "another workflow, or another kind of planner, cannot go on from this one's steps; fork it at step 1";
        return Err(Refusal::invalid("invalid_step", message));
    }
    if !(1..=last).contains(&step) {
        return Err(Refusal::invalid("invalid_step", format!("this task can be forked at a step from 1 to {last}")));
    }
    let mut fork = builder::relative(
        t,
        Origin::Fork { task_id: task.id, step },
        task.spec.undo.clone(),
        Variation { version, shadow },
    )?;
    for unconfirmed in below.tasks.iter().chain([task]).flat_map(|task| &task.progress.unconfirmed) {
        let inherited = &mut fork.task.progress.unconfirmed;
        inherited.extend((!inherited.contains(unconfirmed)).then(|| unconfirmed.clone()));
    }
    let redone = history.steps.iter().find(|record| record.step == step);
    fork.task.progress.notices = redone.map_or(&task.progress.notices, |record| &record.observations).clone();
    fork.task.progress.talk.unheard = redone.map_or(&task.progress.talk.unheard, |record| &record.messages).clone();
    if other.is_none() {
        fork.task.progress.spending.budget = task.progress.spending.budget;
    }
    fork.task.step = step - 1;
    let mut fork = fork.complete(Some(by.actor_in(&t.task.tenant)));

    let copy = |call: &Call| {
        let outcome = if call.is_write() && call.happened() {
            call.outcome.as_ref().map(Outcome::reused)
        } else {
            call.outcome.clone()
        };
        Call { id: t.new_id(), sent: None, approval: None, duplicate_of: None, outcome, ..call.clone() }
    };
    let (shared, other): (Vec<_>, Vec<_>) = history.calls.iter().partition(|call| (1..step).contains(&call.step));
    let writes = other.into_iter().filter(|call| call.is_write() && call.happened());
    let writes = writes.chain(&below.writes);
    let inherited = writes.zip(0..).map(|(call, position)| Call { step: 0, position, ..copy(call) });
    fork.change.calls = inherited.chain(shared.into_iter().map(copy)).collect();
    fork.steps_from = Some(task.id);
    Ok(builder::adopt(t, fork))
}

/// A fork must be able to tell, of each write in the tree, that it was made and still stands.
fn check_inheritable(t: &Transition, below: &Descendants) -> Result<(), Refusal> {
    let is_erased = |write: &Call| write.arguments.is_null();
    if below.tasks.iter().chain([&*t.task]).any(|task| task.progress.outcome.compensation.is_some()) {
        let message = "the task's writes may have been undone, and a fork would take them for made; submit a new task";
        Err(Refusal::conflict("task_compensated", message))
    } else if let Some(live) = below.tasks.iter().find(|task| !task.status.is_final()) {
        Err(Refusal::conflict("task_not_final", format!("its descendant {} is still {}", live.id, live.status)))
    } else if below.has_gaps || below.writes.iter().any(is_erased) {
        let message = "a related task has been erased or removed, so a fork could repeat its writes";
        Err(Refusal::conflict("task_erased", message))
    } else if t.cx.catalog.keeps_format_1 && !below.writes.is_empty() {
        Err(Refusal::not_finalized("a fork of a task whose children made writes"))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Descendants;
    use crate::commands::testing::*;

    #[test]
    fn a_fork_is_given_the_result_of_a_write_that_its_original_made() {
        let (mut h, by, below) = (Harness::new(), &user("ada"), &Descendants::default());
        let call = h.send("auto", json!({}));
        h.answer(call, succeeded(json!("receipt")));
        let history = &h.history.clone();
        let at = |step| super::ForkRequest { step, ..Default::default() };
        assert_eq!(h.ask(Command::Fork { by, request: at(Some(1)), history, below }), Err("task_not_final"));
        h.decide(json!({"type": "fail"}));
        assert_eq!(h.ask(Command::Fork { by, request: at(Some(9)), history, below }), Err("invalid_step"));
        let gappy = &Descendants { has_gaps: true, ..Descendants::default() };
        assert_eq!(h.ask(Command::Fork { by, request: at(Some(1)), history, below: gappy }), Err("task_erased"));
        h.ask(Command::Fork { by, request: at(Some(1)), history, below }).unwrap();
        let mut fork = h.started(0);
        fork.propose("auto", json!({}));
        assert_eq!((&fork.observed()[0]["result"], fork.work_list()), (&json!("receipt"), vec![Work::AskPlanner(2)]));
    }
}
