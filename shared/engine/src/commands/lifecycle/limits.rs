//! No step or call starts past a limit. Reaching one keeps the progress and asks a person whether to go on.

use leasehold_base::refusal::Refusal;
use leasehold_definitions::{agent::PlannerKind, budget::Budget, tool::Tool};

use super::reviews::{self, Topic};
use crate::{
    commands::transition::Transition,
    model::{
        reason::{Reason, ReasonCode},
        stall::Stall,
    },
};

pub(crate) fn open_review(t: &mut Transition, reason: Reason) {
    if !t.task.is_at_limit(&reason.code) {
        let spending = &t.task.progress.spending;
        let (budget, usage) = (spending.budget.with_defaults(), (&spending.usage).into());
        reviews::open(t, Topic::Limit { budget, usage }, reason);
    }
}

pub(crate) fn check_deadline(t: &mut Transition) {
    if t.task.is_on_the_clock() && t.task.deadline() <= t.cx.now {
        let allowed = t.task.progress.spending.budget.wall_time();
        open_review(t, Reason::new(ReasonCode::Deadline, format!("the task has run past its deadline of {allowed}")));
    }
}

pub(crate) fn check_step(t: &mut Transition) {
    if !t.task.is_between_steps() {
        return;
    }
    if std::mem::take(&mut t.task.progress.spending.unassessed) {
        let observations = t.task.observations();
        t.task.progress.spending.stall.observe(&observations);
    }
    if let Some(reason) = step_limits(t, &t.task.progress.spending.budget).next() {
        open_review(t, reason);
    }
}

/// Each limit that would stop the next step.
fn step_limits(t: &Transition, budget: &Budget) -> impl Iterator<Item = Reason> + use<> {
    let spending = &t.task.progress.spending;
    let (left, stall) = (budget.remaining(&spending.usage), &spending.stall);
    let model_is_unpriced = matches!(t.agent.planner.kind(), PlannerKind::Model(name)
        if t.cx.catalog.model(name).is_some_and(|(_, model)| model.price.is_none()));
    let is_cost_unknown = (spending.usage.unpriced || model_is_unpriced) && !spending.accepts_unknown_cost;
    let limits = [
        (left.steps == 0, ReasonCode::MaxSteps, "the task has used all its steps"),
        (left.input_tokens == Some(0), ReasonCode::MaxInputTokens, "the task has used all its input tokens"),
        (left.output_tokens == Some(0), ReasonCode::MaxOutputTokens, "the task has used all its output tokens"),
        (left.cost == Some(Default::default()), ReasonCode::MaxCost, "the task has spent all that it may"),
        (
            left.cost.is_some() && is_cost_unknown,
            ReasonCode::UnknownCost,
            "`max_cost` is set, but the planner's cost is unknown",
        ),
        (
            stall.same_errors() >= budget.same_errors().max(1),
            ReasonCode::MaxSameError,
            "the planner keeps making the same error",
        ),
        (
            stall.repeats() >= budget.repeats().max(1),
            ReasonCode::NoProgress,
            "the planner repeats itself, with the same results",
        ),
        (
            spending.plans > budget.replans().saturating_add(1),
            ReasonCode::MaxReplans,
            "the planner keeps changing its plan",
        ),
    ];
    limits.into_iter().filter(|(is_reached, ..)| *is_reached).map(|(_, code, message)| Reason::new(code, message))
}

/// The limit, if any, that one more call of this tool would pass. Calls under way count as paid for.
pub(crate) fn call_limit(t: &Transition, budget: &Budget, tool: &Tool) -> Option<Reason> {
    let left = budget.remaining(&t.task.progress.spending.usage);
    if left.tool_calls == 0 {
        return Some(Reason::new(ReasonCode::MaxToolCalls, "the task has used all its tool calls"));
    }
    let under_way = t.task.calls.iter().filter(|call| !call.state().is_settled());
    let costs = under_way.filter_map(|call| call.admitted_tool(t.cx.catalog)?.cost);
    let needed = costs.fold(tool.cost?, std::ops::Add::add);
    (needed > left.cost?).then(|| Reason::new(ReasonCode::MaxCost, "the next call costs more than the task has left"))
}

/// Refuses new totals under which the task would stop at the same limit at once.
pub(crate) fn check_raise(t: &Transition, code: &ReasonCode, budget: &Budget) -> Result<(), Refusal> {
    let is_still_reached = match code {
        ReasonCode::UnknownCost | ReasonCode::MaxSameError | ReasonCode::NoProgress => false,
        ReasonCode::Deadline => t.task.starts_at() + budget.wall_time() <= t.cx.now,
        ReasonCode::MaxToolCalls => budget.remaining(&t.task.progress.spending.usage).tool_calls == 0,
        _ => step_limits(t, budget).any(|reason| reason.code == *code),
    };
    match is_still_reached {
        true => Err(Refusal::invalid("limit_not_raised", format!("to go on, `budget.{code}` needs a higher total"))),
        false => Ok(()),
    }
}

pub(crate) fn resume_past(t: &mut Transition, code: &ReasonCode, budget: Budget) {
    let spending = &mut t.task.progress.spending;
    spending.budget = budget;
    spending.accepts_unknown_cost |= *code == ReasonCode::UnknownCost;
    if matches!(code, ReasonCode::MaxSameError | ReasonCode::NoProgress) {
        spending.stall = Stall::default();
    }
}
