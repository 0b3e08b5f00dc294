//! Whether what a decision brings along fits its review.

use leasehold_base::{id::CallId, payload::Payload, refusal::Refusal, schema::Schema};
use leasehold_definitions::budget::Budget;
use serde_json::Value;

use crate::{
    commands::{
        lifecycle::{admission, limits},
        transition::Transition,
    },
    model::{
        call::Call,
        review::{DecisionKind, Review, ReviewDecision, ReviewKind},
    },
    policy::{gate, workflow_upgrade},
};

pub(super) fn check(
    t: &Transition,
    review: &Review,
    call: Option<CallId>,
    decision: &ReviewDecision,
    state: &Payload,
) -> Result<(), Refusal> {
    let missing = |field: &str| Refusal::invalid("invalid_body", format!("`{}` needs `{field}`", decision.decision));
    let fits = |schema: Option<&Schema>, value: &Value, code| {
        schema.map_or(Ok(()), |schema| schema.check(value)).map_err(|message| Refusal::invalid(code, message))
    };
    match (decision.decision, call) {
        (DecisionKind::Approve, Some(_)) if decision.plan_hash.is_none() => Err(missing("plan_hash")),
        (DecisionKind::Revise, Some(id)) => {
            decision.arguments.as_ref().ok_or_else(|| missing("arguments"))?;
            let (call, refuse) = (&t.task.calls[id], |message| Refusal::invalid("invalid_arguments", message));
            let revised =
                Call { arguments: revised(call, decision).map_err(refuse)?, require_approval: true, ..call.clone() };
            let checked = t.gate().check(t.task, &revised);
            let checked = checked.and_then(|(_, tool)| admission::check_policy(t, &revised, tool).map(|()| tool));
            let tool =
                checked.map_err(|outcome| refuse(outcome.error.map(|error| error.message).unwrap_or_default()))?;
            gate::request_to_approve(t.task, &revised, tool).map(drop).map_err(refuse)
        }
        (DecisionKind::Answer, _) => {
            let schema = review.subject.schema.clone().and_then(|schema| schema.try_into().ok());
            fits(schema.as_ref(), decision.answer.as_ref().ok_or_else(|| missing("answer"))?, "invalid_answer")
        }
        (DecisionKind::Resolve, None) if review.kind == ReviewKind::Handoff => {
            fits(t.agent.output_schema.as_ref(), &decision.result, "invalid_output")
        }
        (DecisionKind::Resume, _) => limits::check_raise(t, &review.reason.code, &new_totals(t, decision)),
        (DecisionKind::Retry, _) if decision.upgrade => check_upgrade(t, review, state),
        _ => Ok(()),
    }
}

pub(super) fn revised(call: &Call, decision: &ReviewDecision) -> Result<Payload, String> {
    call.mask.restore(decision.arguments.clone().unwrap_or_default(), &call.arguments).map(Payload::from)
}

pub(super) fn check_upgrade(t: &Transition, review: &Review, state: &Payload) -> Result<(), Refusal> {
    // A gateway's call has no planner to bring up to date.
    if t.agent.planner.is_single_call {
        return Ok(());
    }
    let retired = || Refusal::conflict("agent_retired", "the agent has no current version to upgrade to");
    let (_, current) = t.cx.catalog.agent(&t.task.agent).ok_or_else(retired)?;
    if review.kind != ReviewKind::DeadLetter || t.task.step == 0 || t.task.spec.undo.is_some() {
        return Ok(());
    }
    let kept = match (&t.agent.planner.workflow, &current.planner.workflow) {
        (Some(old), Some(new)) => workflow_upgrade::check(old, new, state),
        (None, None) => Ok(()),
        _ => Err("only one of the two versions is a workflow".into()),
    };
    kept.map_err(|why| {
        let message = format!("the task could not go on from where it is: {why}. Retry it without `upgrade`");
        Refusal::conflict("workflow_changed", message)
    })
}

pub(super) fn new_totals(t: &Transition, decision: &ReviewDecision) -> Budget {
    t.task.progress.spending.budget.replaced_by(decision.budget.unwrap_or_default())
}
