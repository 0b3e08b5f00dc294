//! Takes a planner's decision, or its failure to give one.

use serde_json::Value;

use super::Transition;
use crate::{
    definition::{Kind, agent::PlannerKind},
    event::Happening,
    fault::{self, Failure, Fault, FaultKind},
    history::{History, StepRecord},
    json,
    protocol::{Action, Decision, MAX_CALLS_PER_STEP, Observation, PlanStatus, Proposal},
    review::{ReviewKind, Subject},
    schema::Schema,
    stall::Stall,
    task::{Delay, Reason, Status, Wait},
    time::{self, Time},
};

impl Transition<'_> {
    /// `history` must hold every call that has settled so far.
    pub fn decided(&mut self, step: u32, decision: &Decision, history: &History) {
        if step != self.task.step + 1 {
            return;
        }
        decision.usage.into_iter().for_each(|spent| self.task.progress.usage.add(&spent.into()));
        if self.task.progress.ending.is_some() {
            return;
        }
        // A fixed flow cannot go in circles, nor do better at a second try.
        let is_fixed = self.task.brief.undo.is_some() || matches!(self.agent.planner.kind(), PlannerKind::Workflow(_));
        let too_large = decision.check_size(history.log_bytes()).err().map(|reason| match is_fixed {
            true => Decision::new(Action::Fail { reason, compensate: false }),
            false => Decision::new(Action::invalid("too_large", reason)),
        });
        let Decision { action, state, log_append, summary, shortened, .. } = too_large.as_ref().unwrap_or(decision);

        let progress = &mut self.task.progress;
        (progress.planner_failures, progress.lost_leases) = (0, 0);
        progress.usage.steps += 1;
        let (log, heard) = (log_append.clone().unwrap_or_default(), std::mem::take(&mut progress.notices));
        self.change.step = Some(StepRecord { step, state: state.clone(), log, heard });
        self.task.step = step;
        self.task.calls.clear();
        shortened.iter().for_each(|&results| self.record(Happening::ContextShortened { results }));
        let summary = summary.as_deref().map(fault::bounded);
        self.record(Happening::Decided {
            step,
            action: action.into(),
            summary,
            usage: decision.usage,
            first_token: decision.first_token,
        });

        let taken = self.take(action, history);
        if let Err(error) = taken.clone() {
            self.record(Happening::Feedback { error: error.clone() });
            self.task.progress.notices.push(Observation::Feedback { error });
        }
        let progress = &mut self.task.progress;
        progress.unassessed = !is_fixed && (taken.is_err() || matches!(action, Action::CallTools { .. }));
        // A planner that waits between its tries is polling, not going in circles.
        if progress.wait.is_some() || matches!((action, taken), (Action::AskUser { .. }, Ok(()))) {
            progress.stall = Stall::default();
        }
    }

    fn take(&mut self, action: &Action, history: &History) -> Result<(), Failure> {
        let invalid = |message: &str| Failure::new("invalid_action", message);
        let now = self.cx.now;
        self.check_planned(action, history)?;
        match action {
            Action::Continue => {}
            Action::CallTools { calls } if (1..=MAX_CALLS_PER_STEP).contains(&calls.len()) => {
                self.propose(calls, history)
            }
            Action::CallTools { .. } => return Err(invalid(&format!("a step makes 1 to {MAX_CALLS_PER_STEP} calls"))),
            Action::AskUser { question, schema } => {
                schema.clone().map(Schema::try_from).transpose().map_err(|message| invalid(&message))?;
                let subject =
                    Subject { question: Some(question.clone()), schema: schema.clone(), ..Subject::default() };
                self.open_review(ReviewKind::Question, Reason::new("question", question), None, subject);
            }
            Action::Plan { steps } => self.take_plan(steps),
            Action::Sleep { duration, until } => {
                let until: Time = match (duration, until) {
                    (Some(duration), None) => now + *duration,
                    (None, Some(until)) if time::is_plausible(*until) => *until,
                    _ => {
                        return Err(invalid(
                            "`sleep` takes either `duration`, or `until` with a year from 1970 to 9000",
                        ));
                    }
                };
                self.task.progress.wait = Some(Wait::Sleep { until });
            }
            Action::WaitSignal { name, timeout } => {
                self.task.progress.wait =
                    Some(Wait::Signal { name: name.clone(), until: timeout.map(|timeout| now + timeout) });
            }
            Action::Spawn { children, max_parallel } => self.spawn(children, *max_parallel)?,
            Action::Finish { output } => {
                self.check_acceptance(output, history)?;
                self.succeed(output);
            }
            Action::Handoff { reason } => {
                self.open_review(ReviewKind::Handoff, Reason::new("handoff", reason), None, Subject::default());
            }
            Action::Refuse { reason } => self.end(Status::Refused, Some(Reason::new("refused", reason))),
            Action::Fail { reason, compensate } => {
                if *compensate {
                    self.compensate_own_failure(history);
                }
                self.end(Status::Failed, Some(Reason::new("failed", reason)));
            }
            Action::Escalate { reason } => {
                let reason = Reason::new("compensation_failed", reason);
                self.open_review(ReviewKind::Compensation, reason, None, Subject::default());
            }
            Action::Invalid { error } => return Err(error.clone()),
        }
        Ok(())
    }

    /// Under `review_plans` a planner may look around, but changes nothing unless its latest plan was approved.
    fn check_planned(&self, action: &Action, history: &History) -> Result<(), Failure> {
        let is_write = |call: &Proposal| match self.cx.catalog.tool(&call.tool) {
            Some((_, tool)) => tool.risk.is_write(),
            None => self.cx.catalog.unreadable(Kind::Tool, &call.tool, None).is_some(),
        };
        let acts = || match action {
            Action::CallTools { calls } => calls.iter().any(is_write),
            other => matches!(other, Action::Spawn { .. }),
        };
        let heard = history.steps.iter().chain(&self.change.step).flat_map(|step| &step.heard);
        let mut statuses =
            heard.filter_map(|heard| if let Observation::Plan { status, .. } = heard { Some(*status) } else { None });
        if !self.agent.review_plans
            || self.task.brief.undo.is_some()
            || !acts()
            || statuses.next_back() == Some(PlanStatus::Approved)
        {
            return Ok(());
        }
        Err(Failure::new("plan_not_approved", "a write or a child task needs an approved `plan` first"))
    }

    fn take_plan(&mut self, steps: &[Value]) {
        self.task.progress.plans += 1;
        self.record(Happening::PlanProposed { steps: steps.into() });
        if self.agent.review_plans {
            let subject = Subject { plan: Some(steps.into()), ..Subject::default() };
            self.open_review(ReviewKind::Plan, Reason::new("plan", "the plan needs approval"), None, subject);
        }
    }

    pub(super) fn succeed(&mut self, output: &Value) {
        self.task.progress.output = output.clone();
        self.end(Status::Succeeded, None);
    }

    /// Judges the output against the calls on record, not against what the planner says it did.
    fn check_acceptance(&self, output: &Value, history: &History) -> Result<(), Failure> {
        if self.task.brief.undo.is_some() {
            return Ok(());
        }
        if let Some(Err(message)) = self.agent.output_schema.as_ref().map(|schema| schema.check(output)) {
            return Err(Failure::new("invalid_output", format!("the output does not fit its schema: {message}")));
        }
        if self.agent.accept.is_empty() {
            return Ok(());
        }
        let calls = history.calls.iter().filter(|call| call.step > 0).filter_map(|call| call.observation());
        let calls = json::to_value(&calls.collect::<Vec<_>>());
        let (tenant, user) = ((*self.task.tenant).into(), (*self.task.owner).into());
        let scope = [
            ("input", &self.task.brief.input),
            ("tenant", &tenant),
            ("user", &user),
            ("output", output),
            ("calls", &calls),
        ];
        self.agent.accept.iter().try_for_each(|rule| match rule.holds(&scope) {
            Ok(true) => Ok(()),
            Ok(false) => {
                Err(Failure::new("not_accepted", format!("the task is not done until `{}` holds", rule.source())))
            }
            Err(error) => Err(Failure::new("not_accepted", format!("an acceptance check failed: {error}"))),
        })
    }

    pub fn planner_failed(&mut self, step: u32, fault: &Fault) {
        if step != self.task.step + 1 || self.task.progress.ending.is_some() {
            return;
        }
        let error = &fault.failure;
        if fault.kind == FaultKind::ContextFull {
            return self.open_limit(Reason::new(&error.code, &error.message));
        }
        self.task.progress.planner_failures += 1;
        let attempt = self.task.progress.planner_failures;
        self.record(Happening::PlannerFailed { attempt, error: error.clone() });
        let message = format!("the planner failed: {}", error.message);
        if error.retryable && self.agent.retry.allows_another(attempt) {
            let until = self.cx.now + self.agent.retry.delay(attempt, fault.retry_after, self.entropy());
            self.task.progress.delay = Some(Delay::until(until, "retry", message));
        } else {
            self.dead_letter(Reason::new(&error.code, message), None);
        }
    }
}
