//! Carries out a person's decision on a review.

use serde_json::Value;

use super::Transition;
use crate::{
    access::Principal,
    call::{Call, Outcome, Recovery},
    event::Happening,
    fault, gate,
    id::ReviewId,
    planner::workflow,
    protocol::{CallStatus, Observation, PlanStatus},
    refusal::Refusal,
    review::{Closing, DecisionKind, Review, ReviewDecision, ReviewKind, Subject},
    schema::Schema,
    task::{Delay, Reason, Status},
    time::Span,
    write_state::CallEvent,
};

impl Transition<'_> {
    /// A refusal may still leave something to commit: a review that has just expired, or been reopened.
    /// `state` is the planner's. Only a retry with `upgrade` reads it.
    pub fn decide_review(
        &mut self,
        by: &Principal,
        id: ReviewId,
        decision: &ReviewDecision,
        state: &Value,
    ) -> Result<(), Refusal> {
        by.may_know("review", &self.task.tenant, &self.task.owner)?;
        if !self.task.status.is_final() {
            self.catch_up();
        }
        let position = self.task.reviews.iter().position(|review| review.id == id);
        let position = position.ok_or_else(Review::closed)?;
        let review = self.task.reviews[position].clone();
        let call = review.call_id().and_then(|id| self.index_of(id));

        let permission = call.and_then(|index| self.tool_of(index).approval.permission.as_ref());
        let right = review.right_to(by, decision.decision, permission)?;
        if let Some(index) = call.filter(|_| review.kind == ReviewKind::UnknownOutcome) {
            self.may_judge_precedents(index, by)?;
        }
        review.check_form(decision)?;
        if let Some(unreadable) =
            self.task.unreadable(self.cx.catalog).filter(|_| decision.decision != DecisionKind::Fail)
        {
            return Err(Refusal::conflict("definition_unreadable", unreadable.to_string()));
        }
        self.check_content(&review, call, decision, state)?;
        if let (ReviewKind::UnknownOutcome, DecisionKind::Retry, Some(index)) = (review.kind, decision.decision, call) {
            self.may_resend(index, &by.user, &by.grants)?;
        }

        let note = decision.note.as_deref().map(fault::bounded);
        self.task.reviews[position].subject.answer =
            decision.answer.clone().filter(|_| decision.decision == DecisionKind::Answer);
        self.close_review(
            position,
            Closing::Decided {
                decision_kind: decision.decision,
                by: by.actor_in(&self.task.tenant),
                note: note.clone(),
            },
        );
        match (review.kind, call) {
            (ReviewKind::UnknownOutcome, Some(index)) if self.task.calls[index].awaits_verdict() => {
                self.decide_on_precedents(index, decision, (by.actor_in(&self.task.tenant), right), note);
            }
            (ReviewKind::Approval | ReviewKind::UnknownOutcome, Some(index)) => {
                self.decide_on_call(index, &review, decision, (by, right), note);
            }
            _ => self.decide_on_task(call, &review, decision, by, note),
        }
        Ok(())
    }

    /// Holds the task back until a random moment within `spread`, so that many which are let go together start apart.
    pub fn postpone_within(&mut self, spread: Span) {
        let share = f64::from(u16::from_be_bytes([self.entropy(), self.entropy()])) / f64::from(u16::MAX);
        let delay = Delay::until(
            self.cx.now + Span::from(spread.get().mul_f64(share)),
            "spread",
            "waiting for its turn in a bulk decision",
        );
        self.task.progress.delay = Some(delay).filter(|_| self.task.progress.ending.is_none());
    }

    fn check_content(
        &self,
        review: &Review,
        call: Option<usize>,
        decision: &ReviewDecision,
        state: &Value,
    ) -> Result<(), Refusal> {
        let missing =
            |field: &str| Refusal::invalid("invalid_body", format!("`{}` needs `{field}`", decision.decision));
        let fits = |schema: Option<&Schema>, value: &Value, code| {
            schema.map_or(Ok(()), |schema| schema.check(value)).map_err(|message| Refusal::invalid(code, message))
        };
        match (decision.decision, call) {
            (DecisionKind::Approve, Some(_)) if decision.plan_hash.is_none() => Err(missing("plan_hash")),
            (DecisionKind::Revise, Some(index)) => {
                let arguments = decision.arguments.clone().ok_or_else(|| missing("arguments"))?;
                let revised = Call { arguments, ..self.task.calls[index].clone() };
                let refuse = |message| Refusal::invalid("invalid_arguments", message);
                let checked = self.gate().check(self.task, &revised);
                let (_, tool) =
                    checked.map_err(|outcome| refuse(outcome.error.map(|error| error.message).unwrap_or_default()))?;
                gate::plan(self.task, &revised, tool).map(drop).map_err(refuse)
            }
            (DecisionKind::Answer, _) => {
                let schema = review.subject.schema.clone().and_then(|schema| schema.try_into().ok());
                fits(schema.as_ref(), decision.answer.as_ref().ok_or_else(|| missing("answer"))?, "invalid_answer")
            }
            (DecisionKind::Resolve, None) if review.kind == ReviewKind::Handoff => {
                fits(self.agent.output_schema.as_ref(), &decision.result, "invalid_output")
            }
            (DecisionKind::Resume, _) => self.check_raise(&review.reason.code, &self.new_totals(decision)),
            (DecisionKind::Retry, _) if decision.upgrade => self.check_upgrade(review, state),
            _ => Ok(()),
        }
    }

    fn check_upgrade(&self, review: &Review, state: &Value) -> Result<(), Refusal> {
        let retired = || Refusal::conflict("agent_retired", "the agent has no current version to upgrade to");
        let (_, current) = self.cx.catalog.agent(&self.task.agent).ok_or_else(retired)?;
        if review.kind != ReviewKind::DeadLetter || self.task.step == 0 || self.task.brief.undo.is_some() {
            return Ok(());
        }
        let kept = match (&self.agent.planner.workflow, &current.planner.workflow) {
            (Some(old), Some(new)) => workflow::check_upgrade(old, new, state),
            (None, None) => Ok(()),
            _ => Err("only one of the two versions is a workflow".into()),
        };
        kept.map_err(|why| {
            let message = format!("the task could not go on from where it is: {why}. Retry it without `upgrade`");
            Refusal::conflict("workflow_changed", message)
        })
    }

    fn new_totals(&self, decision: &ReviewDecision) -> crate::budget::Budget {
        self.task.progress.budget.replaced_by(decision.budget.unwrap_or_default())
    }

    fn decide_on_call(
        &mut self,
        index: usize,
        review: &Review,
        decision: &ReviewDecision,
        (by, right): (&Principal, String),
        note: Option<String>,
    ) {
        let expires_at = review.expires_at.unwrap_or(self.cx.now + self.tool_of(index).approval.expires);
        let told = |status, code, message: &str| {
            Outcome::error(status, code, note.as_deref().unwrap_or(message)).noted(note.clone())
        };
        match decision.decision {
            DecisionKind::Approve => self.approve(index, Some(by.actor_in(&self.task.tenant)), right, expires_at, note),
            DecisionKind::Reject => {
                self.settle_call(
                    index,
                    Some(CallEvent::Reject),
                    told(CallStatus::Rejected, "rejected", "a reviewer said no"),
                );
            }
            DecisionKind::RequestChanges => {
                self.call_mut(index).on(CallEvent::RequestChanges);
                let outcome = told(CallStatus::ChangesRequested, "changes_requested", "a reviewer asked for changes");
                self.settle_call(index, Some(CallEvent::Cancel), outcome);
            }
            DecisionKind::Revise => {
                let call = self.call_mut(index);
                call.on(CallEvent::RequestChanges);
                call.on(CallEvent::Revise);
                let previous = std::mem::replace(&mut call.arguments, decision.arguments.clone().unwrap_or_default());
                call.earlier_revisers = call.revisers();
                call.earlier_revisers.retain(|earlier| *earlier != by.user);
                (call.revised_by, call.require_approval) = (Some(by.user.clone()), true);
                // A twin takes this call's outcome, so its record must show what was really asked for.
                let (id, arguments) = (call.id, call.arguments.clone());
                for twin in self.indexes(|call| call.twin == Some(id)) {
                    let twin = self.call_mut(twin);
                    (twin.arguments, twin.revised_by) = (arguments.clone(), Some(by.user.clone()));
                }
                self.admit(index, Subject { previous_arguments: Some(previous), ..Subject::default() });
            }
            DecisionKind::ConfirmSucceeded => {
                let outcome = self.vouched_for(index, decision, note);
                self.settle_call(index, Some(CallEvent::ConfirmedSuccess), outcome);
            }
            DecisionKind::ConfirmFailed => {
                let outcome = told(CallStatus::Failed, "confirmed_failed", "a person confirmed that it did not happen");
                self.settle_call(index, Some(CallEvent::ConfirmedFailure), outcome);
            }
            // Asking for the same plan to be sent again is a fresh approval of it.
            _ => {
                self.note_approval(index, Some(by.actor_in(&self.task.tenant)), right, expires_at, note);
                let has_lookup = self.tool_of(index).lookup.is_some();
                self.call_mut(index).recovery =
                    Some(if has_lookup { Recovery::LastLookup } else { Recovery::Resend { by_person: true } });
            }
        }
    }

    /// JSON that a person typed in is masked like a result that the tool gave. Their own words stay as they are.
    pub(super) fn vouched_for(&self, index: usize, decision: &ReviewDecision, note: Option<String>) -> Outcome {
        let mut result = decision.result.clone();
        if !result.is_string() {
            self.tool_of(index).result.apply_mask(&mut result);
        }
        Outcome::new(CallStatus::Succeeded, result).noted(note)
    }

    fn decide_on_task(
        &mut self,
        call: Option<usize>,
        review: &Review,
        decision: &ReviewDecision,
        by: &Principal,
        note: Option<String>,
    ) {
        let notice = match (review.kind, decision.decision, call) {
            (_, DecisionKind::Fail, _) => {
                let said = note.map(|note| format!(": {note}")).unwrap_or_default();
                let message = format!("{}; given up by {}{said}", review.reason.message, by.user);
                return self.end(Status::Failed, Some(Reason::new(&review.reason.code, message)));
            }
            (ReviewKind::Limit, ..) => return self.resume_past(&review.reason.code, self.new_totals(decision)),
            (ReviewKind::DeadLetter, ..) => return self.revive(decision.upgrade),
            (ReviewKind::Handoff, _, Some(index)) => {
                return self.settle_call(index, None, self.vouched_for(index, decision, note));
            }
            (ReviewKind::Handoff, _, None) => return self.succeed(&decision.result),
            (ReviewKind::Compensation, decision_kind, _) => {
                Observation::Compensation { retry: decision_kind == DecisionKind::Retry }
            }
            (ReviewKind::Plan, DecisionKind::Approve, _) => Observation::Plan { status: PlanStatus::Approved, note },
            (ReviewKind::Plan, DecisionKind::Reject, _) => Observation::Plan { status: PlanStatus::Rejected, note },
            (ReviewKind::Plan, ..) => Observation::Plan { status: PlanStatus::ChangesRequested, note },
            _ => Observation::Answer { answer: decision.answer.clone().unwrap_or_default() },
        };
        self.task.progress.notices.push(notice);
    }

    /// Gives a dead letter a whole new allowance of attempts, and asks again for approvals that expired meanwhile.
    fn revive(&mut self, upgrade: bool) {
        let now = self.cx.now;
        for index in self.indexes(|call| call.approval_ends().is_some_and(|at| at <= now)) {
            self.reopen(index);
        }
        let progress = &mut self.task.progress;
        (progress.lost_leases, progress.planner_failures, progress.delay) = (0, 0, None);
        for index in self.indexes(|call| call.state().is_unsent() && call.attempts > 0) {
            let call = self.call_mut(index);
            (call.attempts, call.delay) = (0, None);
        }
        let current = self.cx.catalog.agent(&self.task.agent);
        if let Some((agent_version, agent)) =
            current.filter(|(version, _)| upgrade && *version != self.task.agent_version)
        {
            (self.agent, self.task.agent_version, self.task.queue) = (agent, agent_version, agent.queue.clone());
            self.record(Happening::Upgraded { agent_version });
        }
    }
}
