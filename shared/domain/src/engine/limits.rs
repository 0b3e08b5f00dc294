//! No step or call starts past a limit. Reaching one keeps the progress and asks a person whether to go on.

use super::Transition;
use crate::{
    budget::Budget,
    definition::{agent::PlannerKind, tool::Tool},
    refusal::Refusal,
    review::{ReviewKind, Subject},
    stall::Stall,
    task::{Reason, Task, Wait},
};

pub(super) const DEADLINE: &str = "deadline";
const UNKNOWN_COST: &str = "unknown_cost";
const SAME_ERROR: &str = "max_same_error";
const NO_PROGRESS: &str = "no_progress";

impl Task {
    /// Whether its deadline can still stop it. A child's clock starts with its turn.
    pub(super) fn is_on_the_clock(&self) -> bool {
        let waits_for_turn = matches!(self.progress.wait, Some(Wait::Turn { .. }));
        self.progress.ending.is_none() && !waits_for_turn && !self.is_at_limit(DEADLINE)
    }

    pub(super) fn is_at_limit(&self, code: &str) -> bool {
        self.reviews.iter().any(|review| review.kind == ReviewKind::Limit && review.reason.code == code)
    }
}

impl Transition<'_> {
    pub(super) fn open_limit(&mut self, reason: Reason) {
        if !self.task.is_at_limit(&reason.code) {
            let progress = &self.task.progress;
            let (budget, usage) = (Some(progress.budget.with_defaults()), Some((&progress.usage).into()));
            self.open_review(ReviewKind::Limit, reason, None, Subject { budget, usage, ..Subject::default() });
        }
    }

    pub(super) fn check_deadline(&mut self) {
        if self.task.is_on_the_clock() && self.task.deadline() <= self.cx.now {
            let allowed = self.task.progress.budget.wall_time();
            self.open_limit(Reason::new(DEADLINE, format!("the task has run past its deadline of {allowed}")));
        }
    }

    pub(super) fn check_step_limits(&mut self) {
        if !self.task.is_between_steps() {
            return;
        }
        if std::mem::take(&mut self.task.progress.unassessed) {
            let observations = self.task.observations();
            self.task.progress.stall.observe(&observations);
        }
        if let Some(reason) = self.step_limits(&self.task.progress.budget).next() {
            self.open_limit(reason);
        }
    }

    /// Each limit that would stop the next step.
    fn step_limits(&self, budget: &Budget) -> impl Iterator<Item = Reason> + use<> {
        let progress = &self.task.progress;
        let (left, stall) = (budget.remaining(&progress.usage), &progress.stall);
        let model_is_unpriced = matches!(self.agent.planner.kind(), PlannerKind::Model(name)
            if self.cx.catalog.model(name).is_some_and(|(_, model)| model.price.is_none()));
        let is_cost_unknown = (progress.usage.unpriced || model_is_unpriced) && !progress.accepts_unknown_cost;
        let limits = [
            (left.steps == 0, "max_steps", "the task has used all its steps"),
            (left.input_tokens == Some(0), "max_input_tokens", "the task has used all its input tokens"),
            (left.output_tokens == Some(0), "max_output_tokens", "the task has used all its output tokens"),
            (left.cost == Some(Default::default()), "max_cost", "the task has spent all that it may"),
            (
                left.cost.is_some() && is_cost_unknown,
                UNKNOWN_COST,
                "`max_cost` is set, but the planner's cost is unknown",
            ),
            (stall.same_errors() >= budget.same_errors().max(1), SAME_ERROR, "the planner keeps making the same error"),
            (
                stall.repeats() >= budget.repeats().max(1),
                NO_PROGRESS,
                "the planner repeats itself, with the same results",
            ),
            (progress.plans > budget.replans().saturating_add(1), "max_replans", "the planner keeps changing its plan"),
        ];
        limits.into_iter().filter(|(is_reached, ..)| *is_reached).map(|(_, code, message)| Reason::new(code, message))
    }

    /// The limit, if any, that one more call of this tool would pass. Calls under way count as paid for.
    pub(super) fn call_limit(&self, budget: &Budget, tool: &Tool) -> Option<Reason> {
        let left = budget.remaining(&self.task.progress.usage);
        if left.tool_calls == 0 {
            return Some(Reason::new("max_tool_calls", "the task has used all its tool calls"));
        }
        let under_way = self.task.calls.iter().filter(|call| !call.state().is_settled());
        let costs = under_way.filter_map(|call| call.admitted_tool(self.cx.catalog)?.cost);
        let needed = costs.fold(tool.cost?, std::ops::Add::add);
        (needed > left.cost?).then(|| Reason::new("max_cost", "the next call costs more than the task has left"))
    }

    /// Refuses new totals under which the task would stop at the same limit at once.
    pub(super) fn check_raise(&self, code: &str, budget: &Budget) -> Result<(), Refusal> {
        let is_still_reached = match code {
            UNKNOWN_COST | SAME_ERROR | NO_PROGRESS => false,
            DEADLINE => self.task.starts_at() + budget.wall_time() <= self.cx.now,
            "max_tool_calls" => budget.remaining(&self.task.progress.usage).tool_calls == 0,
            _ => self.step_limits(budget).any(|reason| reason.code == code),
        };
        match is_still_reached {
            true => {
                Err(Refusal::invalid("limit_not_raised", format!("to go on, `budget.{code}` needs a higher total")))
            }
            false => Ok(()),
        }
    }

    pub(super) fn resume_past(&mut self, code: &str, budget: Budget) {
        let progress = &mut self.task.progress;
        progress.budget = budget;
        progress.accepts_unknown_cost |= code == UNKNOWN_COST;
        if matches!(code, SAME_ERROR | NO_PROGRESS) {
            progress.stall = Stall::default();
        }
    }
}
