//! A tool that answered 202, or has yet to, says what became of a call.

use super::{
    late_reply,
    lifecycle::{calls, recovery},
    transition::Transition,
};
use crate::model::{
    attempt::{CallbackTicket, Dispatched, LateReply},
    call::Call,
    call_state::{CallEvent, CallState},
    event::TaskEvent,
    outcome::Outcome,
};

/// For a write it is a late reply like any other, so it may come before the 202, twice, or after the timeout.
pub(super) fn handle(t: &mut Transition, ticket: &CallbackTicket, outcome: &Outcome) {
    let (id, event) = (ticket.call, |call_id, tool| TaskEvent::CalledBack { call_id, tool });
    let Some(call) = t.task.call(id).filter(|call| call.lifecycle.revision == ticket.revision) else { return };
    match call.idempotency_key().zip(ticket.dispatch) {
        Some((key, (at, is_resend))) => {
            let to = Dispatched { call: id, idempotency_key: key.into(), at, is_resend };
            late_reply::take(t, &LateReply { to, attempt: outcome.clone().into() }, event);
            // The tool has said its last word about the resend, which says nothing of the first request.
            let is_last = |call: &Call| call.sent.as_ref().is_some_and(|sent| sent.last_at == at);
            if is_resend && t.task.call(id).is_some_and(|it| it.awaits_callback_until().is_some() && is_last(it)) {
                t.record(event(id, t.task.calls[id].tool.clone()));
                recovery::ask_person(t, id);
            }
        }
        None if !call.is_write() && call.state() == CallState::Running => {
            t.record(event(id, call.tool.clone()));
            let end = if outcome.status.happened() { CallEvent::Succeed } else { CallEvent::KnownFailure };
            calls::settle(t, id, Some(end), outcome.clone());
        }
        None => {}
    }
}
