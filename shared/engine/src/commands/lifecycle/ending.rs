//! Starts the end of a task.

use leasehold_base::{payload::Payload, refusal::Refusal};
use serde_json::Value;

use super::{children, reviews};
use crate::{
    access::{Actor, Principal},
    commands::transition::Transition,
    model::{event::TaskEvent, progress::Ending, reason::Reason, review::ReviewKind, status::Status},
};

/// Stops everything that can be stopped. The task becomes final once no write has an unknown outcome.
pub(crate) fn end(t: &mut Transition, status: Status, reason: Option<Reason>) {
    t.task.progress.outcome.ending.get_or_insert(Ending { status, reason });
    children::cancel(t);
    let progress = &mut t.task.progress;
    (progress.waiting.wait, progress.waiting.delay, progress.waiting.paused, progress.retries.lost_leases) =
        (None, None, false, 0);
    progress.waiting.paused_above = false;
    reviews::cancel(t, |review| review.kind != ReviewKind::UnknownOutcome);
    for position in 0..t.task.reviews.len() {
        t.task.reviews[position].decisions = reviews::decisions(t, ReviewKind::UnknownOutcome);
        reviews::save(t, t.task.reviews[position].clone());
    }
}

pub(crate) fn succeed(t: &mut Transition, output: &Value) {
    t.task.progress.output = Payload::of(output);
    super::talk::say(t, output);
    end(t, Status::Succeeded, None);
}

pub(crate) fn cancel(t: &mut Transition, reason: Reason, by: Option<Actor>) {
    if t.task.progress.outcome.ending.is_none() {
        t.record(TaskEvent::CancelRequested { by });
        end(t, Status::Cancelled, Some(reason));
    }
}

pub(crate) fn check_not_ended(t: &Transition) -> Result<(), Refusal> {
    match t.task.progress.outcome.ending.as_ref().map_or(t.task.status, |ending| ending.status) {
        status if status.is_final() => Err(Refusal::conflict("task_ended", format!("the task has ended as {status}"))),
        _ => Ok(()),
    }
}

pub(crate) fn check_final(t: &Transition, by: &Principal) -> Result<(), Refusal> {
    by.may_control(&t.task.tenant, &t.task.owner)?;
    match t.task.status {
        status if status.is_final() => Ok(()),
        status => Err(Refusal::conflict("task_not_final", format!("the task is still {status}"))),
    }
}
