//! Decisions on every other kind of review: limits, dead letters, handoffs, plans, questions and compensations.

use leasehold_base::{id::CallId, payload::Payload, queue::Queue};

use super::content;
use crate::{
    access::Principal,
    commands::{
        lifecycle::{admission, calls, ending, limits},
        transition::Transition,
    },
    model::{
        event::TaskEvent,
        protocol::{Observation, PlanStatus},
        reason::Reason,
        review::{DecisionKind, Review, ReviewDecision, ReviewKind},
        status::Status,
    },
};

pub(super) fn decide(
    t: &mut Transition,
    call: Option<CallId>,
    review: &Review,
    decision: &ReviewDecision,
    by: &Principal,
    note: Option<String>,
) {
    let notice = match (review.kind, decision.decision, call) {
        (_, DecisionKind::Fail, _) => {
            let said = note.map(|note| format!(": {note}")).unwrap_or_default();
            let message = format!("{}; given up by {}{said}", review.reason.message, by.user);
            return ending::end(t, Status::Failed, Some(Reason::new(review.reason.code.clone(), message)));
        }
        (ReviewKind::Limit, ..) => {
            return limits::resume_past(t, &review.reason.code, content::new_totals(t, decision));
        }
        (ReviewKind::DeadLetter, ..) => return revive(t, decision.upgrade),
        (ReviewKind::Handoff, _, Some(id)) => {
            return calls::settle(t, id, None, calls::vouched_for(t, id, decision, note));
        }
        (ReviewKind::Handoff, _, None) => return ending::succeed(t, &decision.result),
        (ReviewKind::Compensation, decision_kind, _) => {
            Observation::Compensation { retry: decision_kind == DecisionKind::Retry }
        }
        (ReviewKind::Plan, DecisionKind::Approve, _) => Observation::Plan { status: PlanStatus::Approved, note },
        (ReviewKind::Plan, DecisionKind::Reject, _) => Observation::Plan { status: PlanStatus::Rejected, note },
        (ReviewKind::Plan, ..) => Observation::Plan { status: PlanStatus::ChangesRequested, note },
        // These are about a call.
        (ReviewKind::Approval | ReviewKind::UnknownOutcome, ..) => return,
        (ReviewKind::Question, ..) => Observation::Answer { answer: Payload::of(&decision.answer) },
    };
    t.task.progress.notices.push(notice);
}

/// Gives a dead letter a whole new allowance of attempts, and asks again for approvals that expired meanwhile.
fn revive(t: &mut Transition, upgrade: bool) {
    let now = t.cx.now;
    for id in t.call_ids(|call| call.approval_ends().is_some_and(|at| at <= now)) {
        admission::reopen(t, id);
    }
    let progress = &mut t.task.progress;
    (progress.retries, progress.waiting.delay) = Default::default();
    for id in t.call_ids(|call| call.state().is_unsent() && (call.attempts > 0 || call.failing_since.is_some())) {
        let call = t.call_mut(id);
        (call.attempts, call.failing_since, call.delay) = (0, None, None);
    }
    let current = t.cx.catalog.agent(&t.task.agent);
    if let Some((agent_version, agent)) = current.filter(|(version, _)| upgrade && *version != t.task.agent_version) {
        (t.agent, t.task.agent_version) = (agent, agent_version);
        t.task.queue = Queue::Named(agent.queue.clone());
        t.record(TaskEvent::Upgraded { agent_version });
    }
}
