//! The last checks before a write. Nothing is sent until the change that they allow has committed.

use leasehold_base::{
    id::{CallId, TaskId, UserName},
    time::Span,
};
use leasehold_definitions::{
    allowance::Over,
    pacing::Retry,
    tool::{Risk, Tool},
};

use super::{
    lifecycle::{admission, approvals, business_keys, calls, precedents, recovery, repeats, timers},
    transition::Transition,
};
use crate::{
    access::Grants,
    model::{
        allowance::{Draw, DrawChange},
        business_key::{KeyChange, KeyFate, KeyHolder},
        call::{Call, Recovery},
        call_state::{CallEvent, CallState},
        event::TaskEvent,
        history::History,
        outcome::{Outcome, Sent},
        protocol::CallStatus,
        reason::{Delay, ReasonCode},
    },
    policy::{
        draws, gate,
        tiers::{self, Standing},
        work::Work,
    },
};

/// What must be read, in the dispatching transaction, before the command that dispatches.
pub struct DispatchNeeds {
    pub voters: Vec<UserName>,
    /// Their sums are to be locked, in this order.
    pub draws: Vec<Draw>,
    /// The tools that share the write's business key, in order of name, and the key's digest.
    pub business_key: Option<(Vec<String>, String)>,
    /// The task, if it has a parent.
    pub child: Option<TaskId>,
}

impl DispatchNeeds {
    /// The facts of a write that [dispatches alone](crate::model::task::Task::dispatches_alone), if its business key is
    /// free and its allowances are unused.
    pub fn if_nothing_is_taken(self) -> DispatchFacts {
        DispatchFacts { draws: self.draws, is_stopped_above: self.child.is_some(), ..DispatchFacts::default() }
    }
}

#[derive(Default)]
pub struct DispatchFacts {
    /// Those who still exist.
    pub voters: Vec<(UserName, Grants)>,
    /// Set against what is used.
    pub draws: Vec<Draw>,
    /// More than one, if tools that each held the key have since been given one scope.
    pub key_holders: Vec<KeyHolder>,
    /// An ancestor is paused, has ended or has been steered, though the message that says so may still be on its way.
    pub is_stopped_above: bool,
}

/// Gives nothing if it is no longer this write's turn: a cancel, a pause, the deadline, an expiry, a disabled or
/// changed tool.
pub(super) fn prepare(t: &mut Transition, id: CallId) -> Option<DispatchNeeds> {
    timers::catch_up(t);
    if !t.wants(Work::Dispatch(id)) {
        return None;
    }
    if let Err(message) = follow_business_key(t, id) {
        let outcome = Outcome::error(CallStatus::Invalid, "invalid_arguments", message);
        calls::settle(t, id, Some(CallEvent::Deny), outcome);
        return None;
    }
    let call = &t.task.calls[id];
    let draws = match draws_to_make(t, call) {
        Ok(draws) => draws,
        Err(outcome) if call.state() == CallState::Ready => {
            calls::settle(t, id, Some(CallEvent::Deny), *outcome);
            return None;
        }
        Err(_) => {
            recovery::ask_person(t, id);
            return None;
        }
    };
    let voters = call.approval.iter().flat_map(|approval| approval.voters()).cloned().collect();
    let business_key = call.business_key().map(|key| (t.cx.catalog.tools_sharing_keys(&key.tool), key.digest));
    Some(DispatchNeeds { voters, draws, business_key, child: t.task.parent.map(|_| t.task.id) })
}

/// A write draws when it is first dispatched, and again when a person has it sent in a way that may do it twice.
fn draws_to_make(t: &Transition, call: &Call) -> Result<Vec<Draw>, Box<Outcome>> {
    let is_another = call.recovery == Some(Recovery::Resend { by_person: true })
        && !t.is_key_remembered(call.id)
        && !t.tool_of(call.id).draws.is_empty();
    match t.cx.catalog.tool(&call.tool) {
        Some((_, tool)) if call.sent.is_none() || is_another => draws::of(t.task, call, tool, t.cx.catalog),
        _ => Ok(Vec::new()),
    }
}

fn reserve(t: &mut Transition, id: CallId, facts: &DispatchFacts) {
    t.change.draws.extend(facts.draws.iter().map(|draw| DrawChange::Reserved(id, draw.clone())));
}

/// A business key that the tool was given after the approval counts too, for a write that has not happened.
fn follow_business_key(t: &mut Transition, id: CallId) -> Result<(), String> {
    let call = &t.task.calls[id];
    let Some((_, tool)) = t.cx.catalog.tool(&call.tool).filter(|_| call.state() == CallState::Ready) else {
        return Ok(());
    };
    let key = gate::request_to_approve(t.task, call, tool)?.business_key;
    if call.request.as_ref().is_some_and(|request| request.business_key != key) {
        business_keys::change(t, id, KeyFate::Freed);
        t.call_mut(id).request.iter_mut().for_each(|request| request.business_key.clone_from(&key));
    }
    Ok(())
}

pub(super) fn handle(t: &mut Transition, id: CallId, facts: &DispatchFacts, history: &History) {
    if facts.is_stopped_above {
        return look_again_later(
            t,
            id,
            ReasonCode::ParentPaused,
            "a task above this one is paused, or has news for it",
        );
    }
    if t.task.calls[id].state() == CallState::Reconciling {
        return dispatch_again(t, id, facts);
    }
    if !admission::recheck(t, id) {
        return;
    }
    if has_lost_standing(t, id) {
        return admission::reopen(t, id);
    }
    if let Err(message) = check_approval(t, id, t.tool_of(id), facts) {
        let outcome = Outcome::error(CallStatus::Denied, "approval_revoked", message);
        return calls::settle(t, id, Some(CallEvent::Deny), outcome);
    }
    let (own, others): (Vec<_>, Vec<_>) = facts.key_holders.iter().partition(|holder| holder.call_id == id);
    // Two writes that each hold the key under their own tool must not wait for each other.
    let others: Vec<_> =
        others.into_iter().filter(|it| own.is_empty() || it.outcome.is_some() || it.call_id < id).collect();
    if is_repeat(t, id, history) || yields_to_key_holder(t, id, &others) || precedents::asks_about(t, id, &others) {
        return;
    }
    match draws::in_the_way(&facts.draws, t.task.calls[id].approval.as_ref()) {
        Some(draw) if draw.over == Over::Deny => {
            return calls::settle(t, id, Some(CallEvent::Deny), draws::denial(draw));
        }
        Some(_) => {
            t.call_mut(id).require_approval = true;
            return admission::reopen(t, id);
        }
        None => reserve(t, id, facts),
    }
    // Whatever still holds the key is unconfirmed, and a person has said to go on.
    let released = others.iter().map(|it| KeyChange { key: it.key.clone(), call_id: it.call_id, fate: KeyFate::Freed });
    t.change.business_keys.extend(released);
    t.call_mut(id).on(CallEvent::Dispatch);
    mark_sent(t, id);
    if own.is_empty() {
        let arguments_digest = t.task.calls[id].arguments_digest();
        business_keys::change(t, id, KeyFate::Reserved { arguments_digest });
    }
}

/// The task may have read something untrusted since the call was proposed.
fn has_lost_standing(t: &Transition, id: CallId) -> bool {
    let call = &t.task.calls[id];
    call.approval.as_ref().is_some_and(|approval| approval.by.is_none())
        && tiers::standing(t.task, call, t.tool_of(id)) != Ok(Standing::Applies)
}

/// The approval must be of exactly this request, unexpired, and by as many people as `tool` asks for, each of whom
/// could still give it.
fn check_approval(t: &Transition, id: CallId, tool: &Tool, facts: &DispatchFacts) -> Result<(), String> {
    let call = &t.task.calls[id];
    let approval = call.approval.as_ref().ok_or("the call has no approval")?;
    if approval.revision != call.lifecycle.revision
        || approval.plan_hash != gate::plan_hash(t.task, call, t.tool_of(id))
    {
        return Err("the approval is of another plan".into());
    }
    if approval.expires_at <= t.cx.now {
        return Err("the approval has expired".into());
    }
    if approval.by.is_none() {
        return Ok(());
    }
    let tier = tiers::for_people(t.task, call, tool).map_err(|_| "the call's tier cannot be worked out")?;
    if tier.is_some_and(|tier| approval.voters().count() < tier.approvers.into()) {
        return Err("the call has too few votes".into());
    }
    let rule = approvals::rule(t, id, tool);
    let has_right =
        |voter| facts.voters.iter().any(|(user, grants)| user == voter && rule.right_of(user, grants).is_ok());
    let lapsed = approval.voters().find(|voter| !has_right(*voter));
    lapsed.map_or(Ok(()), |voter| Err(format!("{voter} no longer has the right to approve this call")))
}

/// A reviewer's revision can turn a call into a repeat of one that was already made.
fn is_repeat(t: &mut Transition, id: CallId, history: &History) -> bool {
    let call = &t.task.calls[id];
    let is_same = |other: &&Call| other.happened() && repeats::is_repeat_of(t, call, other);
    let earlier = t.task.calls.iter().chain(history.writes()).find(is_same);
    let outcome = earlier.filter(|_| !t.tool_of(id).repeatable).and_then(|earlier| earlier.outcome.as_ref());
    outcome.map(Outcome::reused).map(|outcome| calls::settle(t, id, None, outcome)).is_some()
}

/// To a write that has happened, or that has not ended yet.
fn yields_to_key_holder(t: &mut Transition, id: CallId, holders: &[&KeyHolder]) -> bool {
    let made = holders.iter().filter_map(|it| Some((it, it.outcome.as_ref().filter(|it| it.status.happened())?)));
    let digest = t.task.calls[id].arguments_digest();
    match made.max_by_key(|(holder, _)| holder.arguments_digest == digest) {
        Some((holder, outcome)) if holder.arguments_digest == digest => {
            let (mut outcome, shaping) = (outcome.reused(), &t.tool_of(id).result);
            // Another tool of the scope stored it, by its own idea of what to hide.
            if holder.key.tool != t.task.calls[id].tool && shaping.hides_fields() {
                (outcome.result, outcome.text) = Default::default();
            }
            outcome.headers.retain(|name, _| shaping.headers.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
            if t.cx.catalog.tool(&holder.key.tool).is_some_and(|(_, tool)| tool.result.untrusted) {
                t.task.progress.untrusted.extend(holder.key.tool.parse());
            }
            calls::settle(t, id, None, outcome)
        }
        Some(_) => calls::end_in_conflict(t, id),
        None if holders.iter().any(|holder| holder.outcome.is_none()) => {
            let message = "another task's write holds the same business key, and has not settled";
            look_again_later(t, id, ReasonCode::BusinessKey, message);
        }
        None => return false,
    }
    true
}

/// What stands in the way may do so for days, so the pause grows with the time waited.
fn look_again_later(t: &mut Transition, id: CallId, code: ReasonCode, message: &str) {
    let call = &t.task.calls[id];
    let approved_at = call.approval.as_ref().map_or(call.proposed_at, |approval| approval.at);
    let pause = Span::from(Span::between(approved_at, t.cx.now).get() / 4);
    let pause = Retry { initial: pause.clamp(Span::millis(250), Span::secs(30)), ..Retry::default() };
    let until = t.cx.now + pause.delay(1, None, t.entropy());
    t.call_mut(id).delay = Some(Delay::until(until, code, message));
}

/// A resend goes out under the version that sent the write, and only while every check still holds.
fn dispatch_again(t: &mut Transition, id: CallId, facts: &DispatchFacts) {
    let call = &t.task.calls[id];
    let by_person = call.recovery == Some(Recovery::Resend { by_person: true });
    let is_safe = |(_, current): (_, &Tool)| match by_person {
        true => current.risk < Risk::R4 && check_approval(t, id, current, facts).is_ok(),
        false => {
            recovery::is_resend_safe(t, id)
                && t.tool_of(id).has_same_terms(current)
                && check_approval(t, id, current, facts).is_ok()
        }
    };
    if t.gate().check(t.task, call).is_ok_and(is_safe)
        && draws::in_the_way(&facts.draws, call.approval.as_ref()).is_none()
    {
        reserve(t, id, facts);
        t.call_mut(id).recovery = Some(Recovery::Resending);
        mark_sent(t, id);
    } else {
        recovery::ask_person(t, id);
    }
}

fn mark_sent(t: &mut Transition, id: CallId) {
    let (now, key) = (t.cx.now, gate::idempotency_key(t.task, &t.task.calls[id], t.cx.catalog));
    let call = t.call_mut(id);
    call.attempts += 1;
    let first = Sent { idempotency_key: key, first_at: now, last_at: now, last_error: None, lookup: None };
    let sent = call.sent.get_or_insert(first);
    sent.last_at = now;
    let idempotency_key = sent.idempotency_key.clone();
    let dispatched = TaskEvent::CallDispatched {
        call_id: call.id,
        tool: call.tool.clone(),
        idempotency_key,
        attempt: call.attempts,
    };
    t.record(dispatched);
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use crate::{commands::testing::*, model::business_key::KeyHolder};

    #[test]
    fn an_approval_counts_only_while_its_giver_still_has_the_right() {
        for (approver, state) in
            [(Some("rex"), CallState::Running), (Some("ada"), CallState::Cancelled), (None, CallState::Cancelled)]
        {
            let mut h = Harness::new();
            let call = h.propose("pay", json!({"cents": 5}));
            h.decide_review("rex", json!({"decision": "approve"})).unwrap();
            h.dispatch(
                call,
                &DispatchFacts {
                    voters: approver.iter().map(|name| (user("rex").user, user(name).grants)).collect(),
                    ..Default::default()
                },
            );
            assert_eq!(
                (h.task.calls[call].state(), h.task.calls[call].sent.is_some()),
                (state, state == CallState::Running)
            );
        }
    }

    #[test]
    fn nothing_is_sent_without_an_approval_or_after_it_has_expired() {
        let (mut h, facts) = (Harness::new(), voted_by(&["rex"]));
        let call = h.propose("pay", json!({"cents": 5}));
        h.dispatch(call, &facts);
        assert_eq!(h.task.calls[call].state(), CallState::AwaitingReview);
        h.decide_review("rex", json!({"decision": "approve"})).unwrap();
        h.now = h.now + Span::secs(3600);
        h.dispatch(call, &facts);
        assert_eq!((&h.observed()[0]["status"], &h.task.calls[call].sent), (&json!("expired"), &None));
    }

    #[test]
    fn a_write_yields_to_whoever_holds_its_business_key() {
        let made = Outcome::new(CallStatus::Succeeded, Payload::of(&"receipt"));
        let unconfirmed =
            Outcome { unconfirmed: true, ..Outcome::failed(Failure::new("tool_error", ""), Payload::NULL) };
        for (outcome, is_equal, standing, status) in [
            (Some(made.clone()), true, "running", json!("succeeded")),
            (Some(made), false, "running", json!("failed")),
            (None, true, "waiting: business_key", Value::Null),
            (Some(unconfirmed), true, "in_review: unknown_outcome", Value::Null),
        ] {
            let mut h = Harness::new();
            let id = h.propose("keyed", json!({"order": 7}));
            let (call, other) = (&h.task.calls[id], Uuid::nil());
            let arguments_digest = if is_equal { call.arguments_digest() } else { "other".into() };
            let (key, task_id, call_id) = (call.business_key().unwrap(), other.into(), other.into());
            let key_holders = vec![KeyHolder { key, task_id, call_id, arguments_digest, outcome, sent: None }];
            h.dispatch(id, &DispatchFacts { key_holders, ..Default::default() });
            assert_eq!(
                (&*h.standing(), &h.observed()[0]["status"], &h.task.calls[id].sent),
                (standing, &status, &None)
            );
        }
    }

    #[test]
    fn a_write_waits_while_a_task_above_is_stopped() {
        let mut h = Harness::new();
        let call = h.propose("auto", json!({}));
        h.dispatch(call, &DispatchFacts { is_stopped_above: true, ..Default::default() });
        assert_eq!((h.standing(), &h.task.calls[call].sent), ("waiting: parent_paused".into(), &None));
    }

    #[test]
    fn the_stored_text_begins_as_the_stores_statements_expect() {
        let mut h = Harness::new();
        let call = h.send("keyed", json!({"order": 7}));
        h.answer(call, Outcome::failed(Failure::new("no", ""), Payload::NULL).into());
        let stored = json!(h.task.calls[call]);
        assert!(stored.to_string().starts_with(r#"{"id":""#) && stored.to_string().contains(r#""plan":{"hash":"#));
        assert!(stored["outcome"].to_string().starts_with(r#"{"status":"failed""#));
    }
}
