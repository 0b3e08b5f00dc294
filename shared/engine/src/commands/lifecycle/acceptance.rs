//! Judges a planner's output against the calls on record and against reads of our own, not by what the planner says.

use leasehold_base::{fault::Failure, json::empty_object, payload::Payload};
use leasehold_definitions::{
    agent::ReadCheck,
    rule::{Rule, scope::Scope},
};
use serde_json::Value;

use super::{admission, ending, talk};
use crate::{
    commands::transition::Transition,
    model::{
        call::Call,
        event::TaskEvent,
        history::History,
        progress::Claim,
        protocol::{Observation, Proposal},
        task::Task,
    },
};

fn not_accepted(message: String) -> Failure {
    Failure::new("not_accepted", message)
}

fn broken(error: String) -> Failure {
    not_accepted(format!("an acceptance check failed: {error}"))
}

fn require(rule: &Rule, scope: &Scope) -> Result<(), Failure> {
    let unmet = || not_accepted(format!("the task is not done until `{}` holds", rule.source()));
    rule.holds(scope).map_err(broken)?.then_some(()).ok_or_else(unmet)
}

/// `more` is one further variable.
fn with_scope<T>(task: &Task, output: &Value, more: (&'static str, &Payload), judge: impl FnOnce(&Scope) -> T) -> T {
    let (input, value) = (task.spec.input.lazy(), more.1.lazy());
    let (tenant, user): (Value, Value) = ((*task.tenant).into(), (*task.owner).into());
    let of_task = [("input", (&input).into()), ("tenant", (&tenant).into()), ("user", (&user).into())];
    judge(&[&of_task[..], &[("output", output.into()), (more.0, (&value).into())]].concat())
}

/// Ends the task, or starts the reads that decide whether it may end.
pub(crate) fn finish(t: &mut Transition, output: &Value, history: &History) -> Result<(), Failure> {
    let reads = if t.task.spec.undo.is_some() { Vec::new() } else { reads_to_make(t, output, history)? };
    if reads.is_empty() {
        ending::succeed(t, output);
    } else {
        admission::propose(t, &reads, history);
        t.task.calls.0.iter_mut().for_each(|call| call.is_check = true);
        t.task.progress.claim = Some(Claim { output: Payload::of(output) });
    }
    Ok(())
}

/// Fails unless all else is met.
fn reads_to_make(t: &Transition, output: &Value, history: &History) -> Result<Vec<Proposal>, Failure> {
    if let Some(Err(message)) = t.agent.output_schema.as_ref().map(|schema| schema.check(output)) {
        return Err(Failure::new("invalid_output", format!("the output does not fit its schema: {message}")));
    }
    if t.agent.accept.is_empty() {
        return Ok(Vec::new());
    }
    let calls: Vec<_> = history.calls.iter().filter(|call| call.step > 0).filter_map(Call::observation).collect();
    // What a shadow's writes would have brought about cannot be checked.
    if calls.iter().any(|call| call.is_shadowed()) {
        return Ok(Vec::new());
    }
    with_scope(t.task, output, ("calls", &Payload::of(&calls)), |scope| {
        t.agent.accept_rules().try_for_each(|rule| require(rule, scope))?;
        let read = |check: &ReadCheck| {
            let arguments = check.with.as_ref().map_or(Ok(empty_object()), |with| with.render(scope));
            Ok(Proposal::new(&check.call, arguments.map_err(broken)?))
        };
        t.agent.accept_reads().map(read).collect()
    })
}

/// Once those reads have ended.
pub(crate) fn conclude(t: &mut Transition) {
    let is_due = t.task.progress.outcome.ending.is_none() && t.task.calls.iter().all(|call| call.state().is_settled());
    let Some(Claim { output }) = t.task.progress.claim.take_if(|_| is_due) else { return };
    let (output, unheard) = (output.parse(), &t.task.progress.talk.unheard);
    let judged = t.agent.accept_reads().zip(t.task.calls.iter()).try_for_each(|(check, call)| {
        let Some(outcome) = call.outcome.as_ref().filter(|_| unheard.is_empty()) else { return Err(talk::withdrawn()) };
        if let Some(error) = &outcome.error {
            return Err(not_accepted(format!("`{}` could not confirm the output: {}", call.tool, error.message)));
        }
        with_scope(t.task, &output, ("result", &outcome.result), |scope| {
            check.rule.iter().try_for_each(|it| require(it, scope))
        })
    });
    let Err(error) = judged else { return ending::succeed(t, &output) };
    t.record(TaskEvent::Feedback { error: error.clone() });
    t.task.progress.notices.push(Observation::Feedback { error });
    t.task.progress.spending.unassessed = true;
}
