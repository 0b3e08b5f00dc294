//! The end of every transition: lets time take effect, starts what can start, and updates the task's status.

use leasehold_base::fault::Failure;

use super::{acceptance, admission, calls, limits, recovery, shadow, status, talk, timers};
use crate::{
    commands::transition::{LeaseAction, Transition},
    model::{
        call::Recovery,
        call_state::{CallEvent, CallState},
        change::Change,
        outcome::Outcome,
        protocol::CallStatus,
        status::Status,
    },
    policy::work::Work,
};

/// Works out all that follows. Gives nothing if the task is as it was.
pub(crate) fn finish(t: &mut Transition, lease_action: LeaseAction) -> Option<Change> {
    if !t.task.status.is_final() {
        if matches!(lease_action, LeaseAction::Release | LeaseAction::Evict) {
            abandon_requests(t);
        }
        talk::withdraw_writes(t);
        timers::catch_up(t);
        shadow::end_instead_of_waiting(t);
        wind_down(t);
        let goes_on = matches!(lease_action, LeaseAction::Keep | LeaseAction::UntilNextStep);
        if goes_on {
            admission::start_reads(t);
        }
        acceptance::conclude(t);
        if goes_on {
            limits::check_step(t);
            shadow::end_instead_of_waiting(t);
        }
        note_time_of_news(t);
        status::update(t, lease_action);
    }
    let (task, change) = (&mut *t.task, &mut t.change);
    change.calls.extend(task.calls.iter().filter(|call| t.touched.contains(&call.id)).cloned());
    let (status, wake_at, progress) = &t.before;
    let is_same = (*status, *wake_at) == (task.status, task.wake_at) && *progress == task.progress;
    if is_same && change.is_empty() {
        return None;
    }
    if (*status, task.status) == (Status::Queued, Status::Queued) {
        // A claim skips a row that is locked, and may have used up the task's wake-up just now.
        change.outbox.push(task.wake_up());
    }
    *if matches!(lease_action, LeaseAction::Outside | LeaseAction::Evict) {
        &mut task.external_version
    } else {
        &mut task.checkpoint
    } += 1;
    Some(std::mem::take(&mut t.change))
}

fn note_time_of_news(t: &mut Transition) {
    let (before, progress) = (&t.before.2, &mut t.task.progress);
    if (&progress.notices, &progress.talk.unheard) != (&before.notices, &before.talk.unheard) {
        progress.noticed_at = (progress.notices.len() + progress.talk.unheard.len() > 0).then_some(t.cx.now);
    }
}

/// The lease is ending, and with it every request in flight.
fn abandon_requests(t: &mut Transition) {
    for work in t.task.work(t.cx.catalog) {
        let (Work::Read(id) | Work::Send(id)) = work else { continue };

        if matches!(work, Work::Send(_)) {
            recovery::reconcile(t, id, Failure::new("lease_lost", "the worker stopped before it had stored a reply"));
        } else if t.task.calls[id].state() == CallState::Running {
            t.call_mut(id).on(CallEvent::NotSent);
        }
    }
}

/// A task that is ending drops its calls. A write whose outcome is unknown stays, to be looked up or asked about.
fn wind_down(t: &mut Transition) {
    if t.task.progress.outcome.ending.is_none() {
        return;
    }
    for id in t.call_ids(|_| true) {
        let call = &t.task.calls[id];
        if matches!(call.recovery, Some(Recovery::Resend { .. })) {
            recovery::recover(t, id, 0);
        } else if !call.state().is_settled() && !call.has_unknown_outcome() {
            if call.state() == CallState::Running {
                t.call_mut(id).on(CallEvent::NotSent);
            }
            let outcome = Outcome::error(CallStatus::Cancelled, "task_ended", "the task ended first");
            calls::settle(t, id, Some(CallEvent::Cancel), outcome);
        }
    }
}
