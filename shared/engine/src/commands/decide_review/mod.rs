//! A person decides a review.

mod content;
mod on_call;
mod on_precedents;
mod on_task;
#[cfg(test)]
mod policy_tests;

use leasehold_base::{id::ReviewId, json, payload::Payload, refusal::Refusal};

use super::{
    lifecycle::{
        approvals::{self, Consent},
        reviews, timers,
    },
    transition::Transition,
};
use crate::{
    access::{Actor, Principal},
    model::{
        change::Announcement,
        event::TaskEvent,
        review::{Closing, DecisionKind, MAX_NOTE_BYTES, Review, ReviewDecision, ReviewKind, Vote},
    },
};

/// A refusal may still leave something to commit: a review that has just expired, or been reopened.
/// `state` is the planner's. Only a retry with `upgrade` reads it.
pub(super) fn handle(
    t: &mut Transition,
    by: &Principal,
    review_id: ReviewId,
    decision: &ReviewDecision,
    state: &Payload,
) -> Result<(), Refusal> {
    by.may_know("review", &t.task.tenant, &t.task.owner)?;
    if !t.task.status.is_final() {
        timers::catch_up(t);
    }
    let position = t.task.reviews.iter().position(|review| review.id == review_id);
    let position = position.ok_or_else(Review::closed)?;
    let review = t.task.reviews[position].clone();
    let call = review.call_id().filter(|id| t.task.call(*id).is_some());

    let right = right_to(t, by, &review, decision.decision)?;
    review.check_form(decision)?;
    check_possible(t, by, &review, decision.decision)?;
    content::check(t, &review, call, decision, state)?;
    let note = decision.note.as_deref().map(|note| json::cut(note, MAX_NOTE_BYTES).into_owned());
    let actor = by.actor_in(&t.task.tenant);
    if review.lets_through(decision.decision) && !vote(t, position, &actor, note.clone()) {
        return Ok(());
    }
    t.task.reviews[position].subject.answer =
        decision.answer.clone().filter(|_| decision.decision == DecisionKind::Answer);
    reviews::close(
        t,
        position,
        Closing::Decided { decision_kind: decision.decision, by: actor.clone(), note: note.clone() },
    );
    let consent = Consent { review: &review, by: actor, right, note };
    match (review.kind, call) {
        (ReviewKind::UnknownOutcome, Some(id)) if t.task.calls[id].awaits_verdict() => {
            on_precedents::decide(t, id, decision, consent);
        }
        (ReviewKind::Approval | ReviewKind::UnknownOutcome, Some(id)) => on_call::decide(t, id, decision, consent),
        _ => on_task::decide(t, call, &review, decision, by, consent.note),
    }
    Ok(())
}

fn right_to(t: &Transition, by: &Principal, review: &Review, decision: DecisionKind) -> Result<String, Refusal> {
    let call = review.call_id().filter(|id| t.task.call(*id).is_some());
    let right = review.right_to(by, decision, call.map(|id| t.tool_of(id)))?;
    if let Some(id) = call.filter(|_| review.kind == ReviewKind::UnknownOutcome) {
        on_precedents::check_right(t, id, by)?;
    }
    Ok(right)
}

fn check_possible(t: &Transition, by: &Principal, review: &Review, decision: DecisionKind) -> Result<(), Refusal> {
    if let Some(unreadable) = t.task.unreadable(t.cx.catalog).filter(|_| decision != DecisionKind::Fail) {
        return Err(unreadable.into());
    }
    let call = review.call_id().filter(|id| t.task.call(*id).is_some());
    if let (ReviewKind::UnknownOutcome, DecisionKind::Retry, Some(id)) = (review.kind, decision, call) {
        approvals::may_resend(t, id, &by.user, &by.grants)?;
    }
    match review.lets_through(decision) && review.has_vote_of(&by.user) {
        true => {
            Err(Refusal::conflict("already_voted", "you have voted already, and the call needs someone else's vote"))
        }
        false => Ok(()),
    }
}

/// Every check that does not depend on what the decision brings along.
pub(super) fn may_take(t: &Transition, by: &Principal, review: &Review, decision: DecisionKind) -> Result<(), Refusal> {
    right_to(t, by, review, decision).and_then(|_| check_possible(t, by, review, decision))
}

/// Whether a retry could move the task to another version.
pub(super) fn may_upgrade(t: &Transition, review: &Review, state: &Payload) -> bool {
    let is_behind = t.cx.catalog.agent(&t.task.agent).is_some_and(|(version, _)| version != t.task.agent_version);
    review.kind == ReviewKind::DeadLetter && is_behind && content::check_upgrade(t, review, state).is_ok()
}

/// Says whether that was the last one needed. A vote leaves the review's version as it is, so that voters who have it
/// open at the same time do not turn each other away.
fn vote(t: &mut Transition, position: usize, by: &Actor, note: Option<String>) -> bool {
    let review = &mut t.task.reviews[position];
    let plan_hash = review.call.as_ref().and_then(|call| call.plan_hash.clone());
    review.votes.push(Vote { user: by.user.clone(), via: by.via.clone(), plan_hash, note, at: t.cx.now });
    let (review, votes, approvers) = (review.clone(), review.votes.len(), review.votes_needed());
    if votes < approvers {
        t.record(TaskEvent::ReviewVoted { review_id: review.id, by: by.clone(), votes, approvers });
        t.change.announcements.push(Announcement::ReviewVoted(review.clone()));
        reviews::save(t, review);
    }
    votes >= approvers
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_payment_is_approved_by_neither_its_owner_nor_anyone_who_revised_it() {
        let (mut h, approve) = (Harness::new(), json!({"decision": "approve"}));
        let call = h.propose("pay", json!({"cents": 500}));
        for (by, cents) in [("rex", 400), ("sue", 300)] {
            h.decide_review(by, json!({"decision": "revise", "arguments": {"cents": cents}})).unwrap();
        }
        for by in ["ada", "rex", "sue"] {
            assert_eq!(h.decide_review(by, approve.clone()), Err("forbidden"));
        }
        h.decide_review("tom", approve).unwrap();
        assert_eq!(
            (h.work_list(), h.task.calls[call].arguments.text()),
            (vec![Work::Dispatch(call)], r#"{"cents":300}"#)
        );
    }

    #[test]
    fn a_decision_must_be_on_the_review_as_it_is_and_pass_the_gate() {
        let mut h = Harness::new();
        h.propose("pay", json!({"cents": 5}));
        for (fields, code) in [
            (json!({"plan_hash": "other"}), "stale_plan"),
            (json!({"expected_version": 9}), "stale_version"),
            (json!({"decision": "retry"}), "invalid_decision"),
            (json!({"decision": "revise", "arguments": {"cents": 501}}), "invalid_arguments"),
        ] {
            assert_eq!(h.decide_review("rex", fields), Err(code));
        }
        h.now = h.now + Span::secs(3600);
        assert_eq!(
            (h.decide_review("rex", json!({})), &h.observed()[0]["status"]),
            (Err("review_closed"), &json!("expired"))
        );
    }

    #[test]
    fn an_answer_must_fit_its_schema() {
        let mut h = Harness::new();
        h.decide(json!({"type": "ask_user", "question": "How many?", "schema": {"type": "integer"}}));
        assert_eq!(h.decide_review("ada", json!({"answer": "two"})), Err("invalid_answer"));
        h.decide_review("ada", json!({"answer": 2})).unwrap();
        assert_eq!(h.observed(), json!([{"type": "answer", "answer": 2}]));
    }

    #[test]
    fn a_persons_word_settles_an_unknown_outcome_or_has_the_write_sent_again() {
        for (decision, status) in
            [("confirm_succeeded", json!("succeeded")), ("confirm_failed", json!("failed")), ("retry", Value::Null)]
        {
            let mut h = Harness::new();
            let call = h.send("auto", json!({}));
            h.answer(call, timed_out());
            h.decide_review("rex", json!({"decision": decision})).unwrap();
            assert_eq!(
                (&h.observed()[0]["status"], h.work_list() == [Work::Dispatch(call)]),
                (&status, decision == "retry")
            );
        }
    }
}
