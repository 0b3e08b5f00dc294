//! What time alone does to a task.

use leasehold_base::{fault::Failure, payload::Payload};

use super::{admission, calls, limits, recovery, reviews};
use crate::{
    commands::transition::Transition,
    model::{
        call_state::CallEvent,
        outcome::Outcome,
        progress::Wait,
        protocol::{CallStatus, Observation},
        reason::{Delay, Reason, ReasonCode},
        review::Closing,
    },
};

/// Brings the task in line with the time and with the current tools.
pub(crate) fn catch_up(t: &mut Transition) {
    let now = t.cx.now;
    clear_delays(t, |delay| delay.is_over(now));
    end_wait(t);
    expire_approvals(t);
    give_up_on_callbacks(t);
    if t.task.progress.outcome.ending.is_none() {
        limits::check_deadline(t);
        if t.task.unreadable(t.cx.catalog).is_none() {
            admission::reopen_changed(t);
            admission::admit_drafts(t);
        }
    }
}

pub(crate) fn clear_delays(t: &mut Transition, is_over: impl Fn(&Delay) -> bool) {
    t.task.progress.waiting.delay.take_if(|delay| is_over(delay));
    for id in t.call_ids(|call| call.delay.as_ref().is_some_and(&is_over)) {
        t.call_mut(id).delay = None;
    }
}

fn end_wait(t: &mut Transition) {
    let (now, progress) = (t.cx.now, &mut t.task.progress);
    match progress.waiting.wait.clone() {
        Some(Wait::Sleep { until }) if until <= now => {}
        Some(Wait::Answer { until, .. }) if until <= now => {
            return super::ending::cancel(
                t,
                Reason::new(ReasonCode::Unanswered, "its question was never answered"),
                None,
            );
        }
        Some(Wait::Signal { name, until }) => {
            let position = t.task.signals.iter().position(|signal| signal.name == name);
            let signal = position.map(|position| t.task.signals.remove(position));
            if signal.is_none() && until.is_none_or(|until| now < until) {
                return;
            }
            t.change.signals_taken.extend(signal.as_ref().map(|signal| signal.seq));
            let (timed_out, payload) = (signal.is_none(), signal.map(|signal| signal.payload).unwrap_or_default());
            progress.notices.push(Observation::Signal { name, payload, timed_out });
        }
        _ => return,
    }
    progress.waiting.wait = None;
}

fn give_up_on_callbacks(t: &mut Transition) {
    for id in t.call_ids(|call| call.awaits_callback_until().is_some_and(|until| until <= t.cx.now)) {
        let silence = Failure::new("callback_timeout", "the tool took the call, and did not call back in time");
        match t.task.calls[id].is_write() {
            true => recovery::reconcile(t, id, silence),
            false => calls::settle(t, id, Some(CallEvent::KnownFailure), Outcome::failed(silence, Payload::NULL)),
        }
    }
}

fn expire_approvals(t: &mut Transition) {
    let now = t.cx.now;
    let expired =
        || Outcome::error(CallStatus::Expired, "approval_expired", "the time for this call's approval ran out");
    while let Some(review) = t.task.reviews.iter().position(|review| review.expires_at.is_some_and(|at| at <= now)) {
        let call = t.task.reviews[review].call_id().filter(|id| t.task.call(*id).is_some());
        reviews::close(t, review, Closing::Expired);
        call.into_iter().for_each(|id| calls::settle(t, id, Some(CallEvent::Expire), expired()));
    }
    let stale: Vec<_> = t.task.approval_timers().filter(|(_, at)| *at <= now).collect();
    for (id, _) in stale {
        calls::settle(t, id, Some(CallEvent::Expire), expired());
    }
}
