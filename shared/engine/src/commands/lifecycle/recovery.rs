//! Finds out what became of a write whose outcome is unknown: by a resend under its key, a lookup or a person.

use leasehold_base::{fault::Failure, id::CallId, time::Span};
use leasehold_definitions::pacing::Retry;

use super::{
    calls,
    reviews::{self, Topic},
};
use crate::{
    commands::transition::Transition,
    model::{
        call::Recovery,
        call_state::{CallEvent, CallState},
        event::TaskEvent,
        outcome::Sent,
        reason::{Delay, Reason, ReasonCode},
    },
};

/// A write that is slow to land gets this many looks, a moment apart, before a person is asked.
const LOOKUPS: u32 = 3;

const FIRST_LOOKUP_PAUSE: Span = Span::millis(500);

/// From here on the write may have happened, and only a success or a person settles it.
pub(crate) fn reconcile(t: &mut Transition, id: CallId, error: Failure) {
    let has_lookup = t.tool_of(id).lookup.is_some();
    let call = t.call_mut(id);
    if call.state() == CallState::Running {
        call.on(CallEvent::UncertainResult);
    }
    call.sent.iter_mut().for_each(|sent| sent.last_error = Some(error.clone()));
    call.recovery = Some(Recovery::Lookup { done: 0 });
    let uncertain = TaskEvent::CallUncertain { call_id: call.id, tool: call.tool.clone(), error };
    t.record(uncertain);
    if !has_lookup {
        recover(t, id, 0);
    }
}

/// Picks the next way to find out what became of a write, after `lookups` that found nothing.
pub(crate) fn recover(t: &mut Transition, id: CallId, lookups: u32) {
    let (tool, attempts) = (t.tool_of(id), t.task.calls[id].attempts);
    let answered = t.task.calls[id].pending_outcome.clone();
    let may_resend = answered.is_none() && t.task.progress.outcome.ending.is_none();
    let (recovery, pause) = if may_resend && is_resend_safe(t, id) {
        (Recovery::Resend { by_person: false }, tool.retry.delay(attempts, None, t.entropy()))
    } else if tool.lookup.is_some() && lookups < LOOKUPS {
        let pauses = Retry { initial: FIRST_LOOKUP_PAUSE, ..Retry::default() };
        (Recovery::Lookup { done: lookups }, pauses.delay(lookups, None, 0))
    } else if let Some(outcome) = answered {
        return calls::settle(t, id, Some(CallEvent::ConfirmedFailure), *outcome);
    } else {
        return ask_person(t, id);
    };
    let until = t.cx.now + pause;
    let call = t.call_mut(id);
    let message = format!("finding out whether `{}` happened", call.tool);
    (call.recovery, call.delay) = (Some(recovery), Some(Delay::until(until, ReasonCode::Reconciling, message)));
}

pub(crate) fn ask_person(t: &mut Transition, id: CallId) {
    let call = t.call_mut(id);
    (call.recovery, call.delay) = (Some(Recovery::AskPerson), None);
    let reason =
        Reason::new(ReasonCode::UnknownOutcome, format!("`{}` was sent, and may or may not have happened", call.tool));
    let topic = Topic::UnknownOutcome { call: id, sent: call.sent.clone(), unconfirmed: Vec::new() };
    reviews::open(t, topic, reason);
}

/// Whether the receiver will still know the key when a request that is sent now has run its course.
pub(crate) fn is_resend_safe(t: &Transition, id: CallId) -> bool {
    let (call, tool) = (&t.task.calls[id], t.tool_of(id));
    let is_remembered = |sent: &Sent| {
        t.cx.now + tool.timeout.min(Span::from(tool.key_lifetime.get() / 2)) < sent.first_at + tool.key_lifetime
    };
    let still_claims_it = t.cx.catalog.tool(&call.tool).is_some_and(|(_, current)| current.idempotent);
    tool.idempotent
        && still_claims_it
        && tool.retry.allows_another(call.attempts)
        && call.sent.as_ref().is_some_and(is_remembered)
}
