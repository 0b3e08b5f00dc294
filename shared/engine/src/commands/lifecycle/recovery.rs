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
        reason::{Delay, Reason, ReasonCode},
    },
};

/// A write that is slow to land gets this many looks, a moment apart, before a person is asked.
const LOOKUPS: u32 = 3;

const FIRST_LOOKUP_PAUSE: Span = Span::millis(500);
const LONGEST_LOOKUP_PAUSE: Span = Span::secs(30);

/// From here on the write may have happened, and only a success or a person settles it.
pub(crate) fn reconcile(t: &mut Transition, id: CallId, error: Failure) {
    let (has_lookup, now) = (t.tool_of(id).lookup.is_some(), t.cx.now);
    let call = t.call_mut(id);
    if call.state() == CallState::Running {
        call.on(CallEvent::UncertainResult);
        call.failing_since = Some(now);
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
    let (recovery, pause) = if will_resend(t, id) {
        (Recovery::Resend { by_person: false }, tool.retry.delay(attempts, None, t.entropy()))
    } else if tool.lookup.is_some() && lookups < LOOKUPS {
        let pauses = Retry { initial: FIRST_LOOKUP_PAUSE, ..Retry::default() };
        (Recovery::Lookup { done: lookups }, pauses.delay(lookups, None, 0))
    } else {
        return give_up(t, id);
    };
    try_later(t, id, recovery, pause);
}

/// A lookup that got no answer shows nothing, so it is not counted for as long as the tool's time for retries lasts.
pub(crate) fn look_up_again(t: &mut Transition, id: CallId, lookups: u32) {
    let (retry, elapsed) = (t.tool_of(id).retry, Span::between(calls::failing_since(t, id), t.cx.now));
    if will_resend(t, id) || retry.time_limit().is_none_or(|limit| elapsed >= limit) {
        return recover(t, id, lookups + 1);
    }
    let pause = Span::from(elapsed.get() / 2).clamp(FIRST_LOOKUP_PAUSE, LONGEST_LOOKUP_PAUSE);
    try_later(t, id, Recovery::Lookup { done: lookups }, pause);
}

/// There is no way left to find out by ourselves. The tool's own error stands, if it gave one.
pub(crate) fn give_up(t: &mut Transition, id: CallId) {
    match t.task.calls[id].pending_outcome.clone() {
        Some(outcome) => calls::settle(t, id, Some(CallEvent::ConfirmedFailure), *outcome),
        None => ask_person(t, id),
    }
}

fn will_resend(t: &Transition, id: CallId) -> bool {
    let is_wanted = t.task.progress.outcome.ending.is_none() && t.task.progress.talk.unheard.is_empty();
    t.task.calls[id].pending_outcome.is_none() && is_wanted && is_resend_safe(t, id)
}

fn try_later(t: &mut Transition, id: CallId, recovery: Recovery, pause: Span) {
    let until = t.cx.now + pause;
    let call = t.call_mut(id);
    let message = format!("finding out whether `{}` happened", call.tool);
    (call.recovery, call.delay) = (Some(recovery), Some(Delay::until(until, ReasonCode::Reconciling, message)));
}

pub(crate) fn ask_person(t: &mut Transition, id: CallId) {
    let call = t.call_mut(id);
    (call.recovery, call.delay, call.failing_since) = (Some(Recovery::AskPerson), None, None);
    let reason =
        Reason::new(ReasonCode::UnknownOutcome, format!("`{}` was sent, and may or may not have happened", call.tool));
    let topic = Topic::UnknownOutcome { call: id, sent: call.sent.clone(), unconfirmed: Vec::new() };
    reviews::open(t, topic, reason);
}

pub(crate) fn is_resend_safe(t: &Transition, id: CallId) -> bool {
    let call = &t.task.calls[id];
    let elapsed = call.failing_since.map_or_else(Span::default, |since| Span::between(since, t.cx.now));
    t.is_key_remembered(id) && t.tool_of(id).retry.allows_another(call.attempts, elapsed)
}
