//! A shadow reads like any task. It sends no write, and ends where it would wait for a person or a signal.

use leasehold_base::id::CallId;

use super::{calls, ending};
use crate::{
    commands::transition::Transition,
    model::{
        call_state::CallEvent,
        outcome::Outcome,
        progress::Wait,
        protocol::{CallObservation, CallStatus, Observation, PlanStatus},
        reason::{Reason, ReasonCode},
        review::ReviewKind,
        status::Status,
    },
};

/// For a call that has passed the gate, in place of its approval.
pub(crate) fn withhold(t: &mut Transition, id: CallId) {
    let message = "this is a trial run, in which no write is sent; go on as if it had been made";
    calls::settle(
        t,
        id,
        Some(CallEvent::Cancel),
        Outcome::error(CallStatus::Cancelled, CallObservation::SHADOWED, message),
    );
}

pub(crate) fn end_instead_of_waiting(t: &mut Transition) {
    let awaited = match (t.would_ask.take(), &t.task.progress.waiting.wait) {
        // Its writes come after the plan, and those are what a trial is for.
        (Some((ReviewKind::Plan, _)), _) => {
            return t.task.progress.notices.push(Observation::Plan { status: PlanStatus::Approved, note: None });
        }
        (Some((ReviewKind::Limit | ReviewKind::DeadLetter, reason)), _) => {
            return ending::end(t, Status::Failed, Some(reason));
        }
        (Some((kind, reason)), _) => format!("a person ({kind}): {}", reason.message),
        (None, Some(Wait::Signal { name, .. })) if t.task.spec.shadow => format!("the signal `{name}`"),
        (None, _) => return,
    };
    let reason = Reason::new(ReasonCode::Shadowed, format!("a live task would now wait for {awaited}"));
    ending::end(t, Status::Cancelled, Some(reason));
}
