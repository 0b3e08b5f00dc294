//! Ends a call, with all that follows from its end.

use leasehold_base::{id::CallId, time::Time};
use leasehold_definitions::budget::Usage;

use super::{business_keys, reviews};
use crate::{
    commands::transition::Transition,
    model::{
        allowance::DrawChange,
        business_key::KeyFate,
        call_state::{CallEvent, CallState},
        event::TaskEvent,
        outcome::Outcome,
        protocol::CallStatus,
        review::ReviewDecision,
    },
};

/// Ends a call by one of the table's events, or without one when its result comes from elsewhere.
pub(crate) fn settle(t: &mut Transition, id: CallId, event: Option<CallEvent>, outcome: Outcome) {
    let call = &t.task.calls[id];
    let was_made = outcome.status.happened() || outcome.status == CallStatus::Failed;
    let was_sent = event.is_some() && matches!(call.state(), CallState::Running | CallState::Reconciling);
    let cost = if was_made && was_sent { t.tool_of(id).cost } else { None };
    t.spend(Usage { known_cost: cost, ..Usage::default() });
    if was_made {
        note_untrusted(t, id);
    }
    let keeps_key = was_sent && (outcome.status.happened() || outcome.unconfirmed);
    let fate = match keeps_key {
        true => KeyFate::Held { outcome: outcome.clone().into(), expires_at: business_keys::expiry(t, id) },
        false => KeyFate::Freed,
    };
    business_keys::change(t, id, fate);
    end_draws(t, id, keeps_key);
    if was_sent && outcome.unconfirmed {
        t.call_mut(id).sent.iter_mut().for_each(|sent| sent.last_error.clone_from(&outcome.error));
        let unconfirmed = t.task.calls[id].as_unconfirmed(t.task.id, t.task.spec.undo.is_some());
        t.task.progress.unconfirmed.push(unconfirmed);
    }

    let (now, is_known) = (t.cx.now, t.cx.catalog.has_had_tool(&t.task.calls[id].tool));
    let call = t.call_mut(id);
    match event {
        Some(event) => call.on(event),
        None => call.lifecycle = call.lifecycle.taken_over().expect("only an unsent call is taken over"),
    }
    let tool = call.tool.clone();
    let risk = call.admitted.map(|admitted| admitted.risk);
    let settled = TaskEvent::CallSettled {
        call_id: id,
        tool,
        is_known,
        risk,
        status: outcome.status,
        unconfirmed: outcome.unconfirmed,
        error: outcome.error.clone(),
    };
    (call.outcome, call.settled_at, call.delay, call.recovery) = (Some(outcome.clone()), Some(now), None, None);
    (call.pending_outcome, call.failing_since) = (None, None);
    t.record(settled);
    reviews::cancel(t, |review| review.call_id() == Some(id));

    for duplicate in t.call_ids(|call| call.duplicate_of == Some(id) && call.state() == CallState::Draft) {
        let event = (!outcome.status.happened()).then_some(CallEvent::Cancel);
        settle(t, duplicate, event, outcome.reused());
    }
}

/// An error counts too, since it may quote what an outsider wrote.
fn note_untrusted(t: &mut Transition, id: CallId) {
    let (call, catalog) = (&t.task.calls[id], t.cx.catalog);
    let mut versions = call.admitted_tool(catalog).into_iter().chain(catalog.tool(&call.tool).map(|(_, tool)| tool));
    if versions.any(|tool| tool.result.untrusted) {
        t.task.progress.untrusted.extend(call.tool.parse());
    }
}

/// Only a write that has been dispatched has drawn on its allowances.
pub(crate) fn end_draws(t: &mut Transition, id: CallId, may_have_happened: bool) {
    if t.task.calls[id].sent.is_some() && !t.tool_of(id).draws.is_empty() {
        t.change.draws.push(if may_have_happened { DrawChange::Settled(id) } else { DrawChange::Released(id) });
    }
}

/// When the call's present run of failures began, which is now if this is the first.
pub(crate) fn failing_since(t: &mut Transition, id: CallId) -> Time {
    let now = t.cx.now;
    *t.call_mut(id).failing_since.get_or_insert(now)
}

pub(crate) fn end_in_conflict(t: &mut Transition, id: CallId) {
    let message = "a write with the same business key was already made with other arguments";
    let outcome = Outcome::error(CallStatus::Failed, "idempotency_conflict", message);
    settle(t, id, Some(CallEvent::Deny), outcome);
}

/// JSON that a person typed in is masked like a result that the tool gave. Their own words stay as they are.
pub(crate) fn vouched_for(t: &Transition, id: CallId, decision: &ReviewDecision, note: Option<String>) -> Outcome {
    let mut result = decision.result.clone();
    if !result.is_string() {
        t.tool_of(id).result.apply_mask(&mut result);
    }
    Outcome::new(CallStatus::Succeeded, result.into()).noted(note)
}
