//! Decides whether a task keeps its worker, goes back to the queue, waits or is final.

use leasehold_base::time::Span;

use super::{reviews, talk};
use crate::{
    commands::transition::{LeaseAction, Transition},
    model::{
        call::Call,
        change::Announcement,
        event::TaskEvent,
        outbox::{Message, Outgoing},
        progress::{Ending, Wait},
        reason::{Reason, ReasonCode},
        review::ReviewKind,
        status::Status,
    },
    policy::work::Work,
};

/// An apply wakes the tasks that wait for a disabled tool. This catches one that parked during that very apply.
const RECHECK_DISABLED: Span = Span::secs(60);

pub(crate) fn update(t: &mut Transition, lease_action: LeaseAction) {
    let was_running = t.task.status == Status::Running;
    // Tasks on their last try run one to a worker. One that has never lost a lease is under no such suspicion.
    let lost_leases = t.task.progress.retries.lost_leases;
    t.task.last_try = lost_leases > 0 && lost_leases + 1 >= t.agent.max_lost_leases.get();
    if was_running && lease_action == LeaseAction::Outside {
        return;
    }
    let work = t.task.work(t.cx.catalog);
    let ending =
        t.task.progress.outcome.ending.clone().filter(|_| !t.task.calls.iter().any(|call| call.has_unknown_outcome()));
    let keeps_lease = match lease_action {
        LeaseAction::Keep => !work.is_empty(),
        LeaseAction::UntilNextStep => work.iter().any(|work| !matches!(work, Work::AskPlanner(_))),
        LeaseAction::Release | LeaseAction::Outside | LeaseAction::Evict => false,
    };
    if keeps_lease {
        return;
    }
    t.task.epoch += i64::from(was_running);
    (t.task.wake_at, t.task.waits_for) = (None, None);
    if let Some(first) = work.first() {
        t.task.queue = t.task.queue_for(*first, t.agent, t.cx.catalog);
    }
    match ending {
        Some(ending) => finalize(t, ending),
        None if work.is_empty() => park(t),
        None if t.task.status == Status::Queued => {}
        None => requeue(t, was_running && lease_action != LeaseAction::Evict),
    }
}

fn requeue(t: &mut Transition, is_released: bool) {
    if is_released {
        t.record(TaskEvent::Released {});
    }
    let task = &mut *t.task;
    (task.status, task.progress.outcome.reason) = (Status::Queued, None);
    t.change.outbox.push(task.wake_up());
}

fn park(t: &mut Transition) {
    let task = &*t.task;
    let mut delays = task.progress.waiting.delay.iter().chain(task.calls.iter().filter_map(|call| call.delay.as_ref()));
    let disabled = task.calls.iter().find(|call| call.is_disabled(t.cx.catalog));
    let (unreadable, of_calls) = (task.unreadable(t.cx.catalog), task.calls.iter().filter_map(Call::waits_for));
    let blocking = task.reviews.iter().find(|review| matches!(review.kind, ReviewKind::DeadLetter | ReviewKind::Limit));
    let (status, reason) = if task.progress.waiting.paused {
        (Status::Paused, Reason::new(ReasonCode::Paused, "paused until someone resumes it"))
    } else if task.progress.waiting.paused_above {
        (Status::Paused, Reason::new(ReasonCode::ParentPaused, "paused until the task above it is resumed"))
    } else if let Some(review) = blocking.or(task.reviews.first()) {
        (Status::InReview, review.reason.clone())
    } else if task.progress.talk.awaits_turn {
        (Status::Waiting, Reason::new(ReasonCode::EarlierTurn, "waiting for an earlier turn of its thread to end"))
    } else if let Some(reason) = delays.clone().map(|it| it.reason.clone()).chain(of_calls).next() {
        (Status::Waiting, reason)
    } else if let Some(unreadable) = unreadable {
        (Status::Waiting, Reason::new(ReasonCode::DefinitionUnreadable, unreadable.to_string()))
    } else if let Some(call) = disabled {
        (Status::Waiting, Reason::new(ReasonCode::ToolDisabled, format!("the tool `{}` is disabled", call.tool)))
    } else {
        (Status::Waiting, describe(task.progress.waiting.wait.as_ref()))
    };
    // No wait outlasts the deadline, at which a person is asked.
    let reason = if status == Status::Waiting && task.is_on_the_clock() {
        reason.clone().until(reason.until.or(Some(task.deadline())))
    } else {
        reason
    };
    // A paused task would waste its turn, though what became of a write is still looked up.
    let can_use_turn = status != Status::Paused || task.calls.iter().any(|call| call.has_unknown_outcome());
    let waits_for = delays.find_map(|delay| delay.slot.clone()).filter(|_| can_use_turn);
    let recheck = (disabled.is_some() || unreadable.is_some()).then(|| t.cx.now + RECHECK_DISABLED);
    let wake_at = task.next_timer().into_iter().chain(recheck).min();

    let is_news =
        task.status != status || task.progress.outcome.reason.as_ref().is_none_or(|old| old.code != reason.code);
    if is_news {
        t.record(TaskEvent::Parked { status, reason: reason.clone() });
    }
    let task = &mut *t.task;
    (task.status, task.progress.outcome.reason, task.wake_at, task.waits_for) =
        (status, Some(reason), wake_at, waits_for);
}

fn finalize(t: &mut Transition, Ending { status, reason }: Ending) {
    reviews::cancel(t, |_| true);
    let task = &mut *t.task;
    (task.status, task.finished_at) = (status, Some(t.cx.now));
    (task.progress.outcome.reason, task.progress.outcome.ending) = (reason.clone(), None);
    let event = match status {
        Status::Succeeded => TaskEvent::Succeeded {},
        Status::Refused => TaskEvent::Refused { reason },
        Status::Cancelled => TaskEvent::Cancelled { reason },
        _ => TaskEvent::Failed { reason },
    };
    t.record(event);
    t.change.announcements.push(Announcement::TaskEnded);
    talk::pass_turn_on(t);
    t.change.untrusted_reads = t.task.untrusted_in_output(t.cx.catalog);
    let task = &*t.task;
    if let Some(to) = task.parent {
        let (usage, untrusted) = (task.progress.spending.usage, task.progress.untrusted.clone());
        let message = Message::ChildEnded { child: task.id, usage, untrusted };
        t.change.outbox.push(Outgoing::Message { to, message });
    }
}

fn describe(wait: Option<&Wait>) -> Reason {
    match wait {
        Some(Wait::Sleep { until }) => Reason::new(ReasonCode::Sleep, "sleeping").until(*until),
        Some(Wait::Signal { name, until }) => {
            Reason::new(ReasonCode::Signal, format!("waiting for the signal `{name}`")).until(*until)
        }
        Some(Wait::Children { ids, ended, .. }) => {
            Reason::new(ReasonCode::Children, format!("waiting for {} of {} child tasks", ids.len() - ended, ids.len()))
        }
        Some(Wait::Answer { until, .. }) => {
            Reason::new(ReasonCode::Question, "waiting for its user's answer").until(*until)
        }
        Some(Wait::Turn { until }) => {
            Reason::new(ReasonCode::MaxParallel, "waiting for its turn among its parent's children").until(*until)
        }
        None => Reason::new(ReasonCode::Waiting, "waiting"),
    }
}
