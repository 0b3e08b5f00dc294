//! The end of every transition: lets time take effect, starts what can start, and decides the task's status.

use super::{Hold, Transition, Work};
use crate::{
    announcement::{About, schedule_subject},
    call::{Outcome, Recovery},
    change::{Change, Message, Outgoing},
    event::Happening,
    fault::Failure,
    protocol::{CallStatus, Observation},
    review::{Closing, ReviewKind},
    task::{Delay, Ending, Origin, Reason, Status, Task, Wait},
    time::Span,
    view::TaskView,
    write_state::{CallEvent, CallState},
};

/// An apply wakes the tasks that wait for a disabled tool. This catches one that parked during that very apply.
const RECHECK_DISABLED: Span = Span::secs(60);

impl Transition<'_> {
    /// Works out all that follows. Gives nothing if the task is as it was.
    pub fn settle(mut self, hold: Hold) -> Option<Change> {
        if !self.task.status.is_final() {
            if matches!(hold, Hold::Release | Hold::Evict) {
                self.abandon_requests();
            }
            self.catch_up();
            self.wind_down();
            if matches!(hold, Hold::Keep | Hold::UntilNextStep) {
                self.start_reads();
                self.check_step_limits();
            }
            self.place(hold);
        }
        let (task, change) = (&mut *self.task, &mut self.change);
        change.calls.extend(self.touched.iter().map(|index| task.calls[*index].clone()));
        let (status, wake_at, progress) = &self.before;
        let is_same = (*status, *wake_at) == (task.status, task.wake_at) && *progress == task.progress;
        if is_same && change.is_empty() {
            return None;
        }
        if (*status, task.status) == (Status::Queued, Status::Queued) {
            // A claim skips a row that is locked, and may have used up the task's wake-up just now.
            change.outbox.push(task.wake_up());
        }
        *if matches!(hold, Hold::Outside | Hold::Evict) { &mut task.inbox } else { &mut task.checkpoint } += 1;
        Some(self.change)
    }

    /// Brings the task in line with the time and with the current tools.
    pub(super) fn catch_up(&mut self) {
        let now = self.cx.now;
        self.clear_delays(|delay| delay.is_over(now));
        self.end_wait();
        self.expire_approvals();
        if self.task.progress.ending.is_none() {
            self.check_deadline();
            if self.task.unreadable(self.cx.catalog).is_none() {
                self.reopen_changed();
                self.admit_drafts();
            }
        }
    }

    pub(super) fn clear_delays(&mut self, is_over: impl Fn(&Delay) -> bool) {
        self.task.progress.delay.take_if(|delay| is_over(delay));
        for index in self.indexes(|call| call.delay.as_ref().is_some_and(&is_over)) {
            self.call_mut(index).delay = None;
        }
    }

    fn end_wait(&mut self) {
        let (now, progress) = (self.cx.now, &mut self.task.progress);
        match progress.wait.clone() {
            Some(Wait::Sleep { until }) if until <= now => {}
            Some(Wait::Signal { name, until }) => {
                let position = self.task.signals.iter().position(|signal| signal.name == name);
                let signal = position.map(|position| self.task.signals.remove(position));
                if signal.is_none() && until.is_none_or(|until| now < until) {
                    return;
                }
                self.change.signals_taken.extend(signal.as_ref().map(|signal| signal.seq));
                let (timed_out, payload) = (signal.is_none(), signal.map(|signal| signal.payload).unwrap_or_default());
                progress.notices.push(Observation::Signal { name, payload, timed_out });
            }
            _ => return,
        }
        progress.wait = None;
    }

    fn expire_approvals(&mut self) {
        let now = self.cx.now;
        let expired =
            || Outcome::error(CallStatus::Expired, "approval_expired", "the time for this call's approval ran out");
        while let Some(review) =
            self.task.reviews.iter().position(|review| review.expires_at.is_some_and(|at| at <= now))
        {
            let call = self.task.reviews[review].call_id().and_then(|id| self.index_of(id));
            self.close_review(review, Closing::Expired);
            call.into_iter().for_each(|index| self.settle_call(index, Some(CallEvent::Expire), expired()));
        }
        let stale: Vec<_> = self.task.approval_timers().filter(|(_, at)| *at <= now).collect();
        for (index, _) in stale {
            self.settle_call(index, Some(CallEvent::Expire), expired());
        }
    }

    /// The lease is ending, and with it every request in flight.
    fn abandon_requests(&mut self) {
        for work in self.task.work(self.cx.catalog) {
            let (Work::Read(id) | Work::Send(id)) = work else { continue };
            let Some(index) = self.index_of(id) else { continue };
            if matches!(work, Work::Send(_)) {
                self.reconcile(index, Failure::new("lease_lost", "the worker stopped before it had stored a reply"));
            } else if self.task.calls[index].state() == CallState::Running {
                self.call_mut(index).on(CallEvent::NotSent);
            }
        }
    }

    /// A task that is ending drops every call that is not in doubt, and only looks up or asks about those that are.
    fn wind_down(&mut self) {
        if self.task.progress.ending.is_none() {
            return;
        }
        for index in 0..self.task.calls.len() {
            let call = &self.task.calls[index];
            if matches!(call.recovery, Some(Recovery::Resend { .. })) {
                self.recover(index, 0);
            } else if !call.state().is_settled() && !call.is_in_doubt() {
                if call.state() == CallState::Running {
                    self.call_mut(index).on(CallEvent::NotSent);
                }
                let outcome = Outcome::error(CallStatus::Cancelled, "task_ended", "the task ended first");
                self.settle_call(index, Some(CallEvent::Cancel), outcome);
            }
        }
    }

    pub(super) fn place(&mut self, hold: Hold) {
        let was_running = self.task.status == Status::Running;
        // Tasks on their last try run one to a worker. One that has never lost a lease is under no such suspicion.
        let lost_leases = self.task.progress.lost_leases;
        self.task.last_try = lost_leases > 0 && lost_leases + 1 >= self.agent.max_lost_leases.get();
        if was_running && hold == Hold::Outside {
            return;
        }
        let work = self.task.work(self.cx.catalog);
        let ending =
            self.task.progress.ending.clone().filter(|_| !self.task.calls.iter().any(|call| call.is_in_doubt()));
        let keeps_lease = match hold {
            Hold::Keep => !work.is_empty(),
            Hold::UntilNextStep => work.iter().any(|work| !matches!(work, Work::Plan(_))),
            Hold::Release | Hold::Outside | Hold::Evict => false,
        };
        if keeps_lease {
            return;
        }
        self.task.epoch += i64::from(was_running);
        (self.task.wake_at, self.task.waits_for) = (None, None);
        match ending {
            Some(ending) => self.finalize(ending),
            None if work.is_empty() => self.park(),
            None if self.task.status == Status::Queued => {}
            None => self.requeue(was_running && hold != Hold::Evict),
        }
    }

    fn requeue(&mut self, is_released: bool) {
        if is_released {
            self.record(Happening::Released {});
        }
        let task = &mut *self.task;
        (task.status, task.progress.reason) = (Status::Queued, None);
        self.change.outbox.push(task.wake_up());
    }

    fn park(&mut self) {
        let task = &*self.task;
        let mut delays = task.progress.delay.iter().chain(task.calls.iter().filter_map(|call| call.delay.as_ref()));
        let disabled = task.calls.iter().find(|call| call.is_disabled(self.cx.catalog));
        let unreadable = task.unreadable(self.cx.catalog);
        let blocking =
            task.reviews.iter().find(|review| matches!(review.kind, ReviewKind::DeadLetter | ReviewKind::Limit));
        let (status, reason) = if task.progress.paused {
            (Status::Paused, Reason::new("paused", "paused until someone resumes it"))
        } else if task.progress.paused_above {
            (Status::Paused, Reason::new("parent_paused", "paused until the task above it is resumed"))
        } else if let Some(review) = blocking.or(task.reviews.first()) {
            (Status::InReview, review.reason.clone())
        } else if let Some(delay) = delays.clone().next() {
            (Status::Waiting, delay.reason.clone())
        } else if let Some(unreadable) = unreadable {
            (Status::Waiting, Reason::new("definition_unreadable", unreadable.to_string()))
        } else if let Some(call) = disabled {
            (Status::Waiting, Reason::new("tool_disabled", format!("the tool `{}` is disabled", call.tool)))
        } else {
            (Status::Waiting, describe(task.progress.wait.as_ref()))
        };
        // No wait outlasts the deadline, at which a person is asked.
        let reason = if status == Status::Waiting {
            reason.clone().until(reason.until.or(Some(task.deadline())))
        } else {
            reason
        };
        let waits_for = delays.find_map(|delay| delay.slot.clone());
        let recheck = (disabled.is_some() || unreadable.is_some()).then(|| self.cx.now + RECHECK_DISABLED);
        let wake_at = task.next_timer().into_iter().chain(recheck).min();

        let is_news = task.status != status || task.progress.reason.as_ref().is_none_or(|old| old.code != reason.code);
        if is_news {
            self.record(Happening::Parked { status, reason: reason.clone() });
        }
        let task = &mut *self.task;
        (task.status, task.progress.reason, task.wake_at, task.waits_for) = (status, Some(reason), wake_at, waits_for);
    }

    fn finalize(&mut self, Ending { status, reason }: Ending) {
        self.cancel_reviews(|_| true);
        let task = &mut *self.task;
        (task.status, task.finished_at) = (status, Some(self.cx.now));
        (task.progress.reason, task.progress.ending) = (reason.clone(), None);
        let happening = match status {
            Status::Succeeded => Happening::Succeeded {},
            Status::Refused => Happening::Refused { reason },
            Status::Cancelled => Happening::Cancelled { reason },
            _ => Happening::Failed { reason },
        };
        // As it will stand once this change has been counted.
        let view = TaskView { version: self.task.version() + 1, ..TaskView::from(&*self.task) };
        self.announce(happening.kind(), &view);
        self.record(happening);
        let task = &*self.task;
        if let (Status::Failed, Some(Origin::Schedule { name, .. })) = (status, &task.brief.origin) {
            let about = About { subject: schedule_subject(name), ..About::task(task) };
            self.cx.herald().announce(&mut self.change, "schedule.failed", &about, &view);
        }
        if let Some(to) = task.parent {
            let message = Message::ChildEnded { child: task.id, usage: task.progress.usage };
            self.change.outbox.push(Outgoing::Message { to, message });
        }
    }
}

impl Task {
    fn wake_up(&self) -> Outgoing {
        Outgoing::WakeUp { queue: self.queue.clone(), task_id: self.id, traceparent: self.brief.traceparent.clone() }
    }
}

fn describe(wait: Option<&Wait>) -> Reason {
    match wait {
        Some(Wait::Sleep { until }) => Reason::new("sleep", "sleeping").until(*until),
        Some(Wait::Signal { name, until }) => {
            Reason::new("signal", format!("waiting for the signal `{name}`")).until(*until)
        }
        Some(Wait::Children { ids, ended, .. }) => {
            Reason::new("children", format!("waiting for {} of {} child tasks", ids.len() - ended, ids.len()))
        }
        Some(Wait::Turn { until }) => {
            Reason::new("max_parallel", "waiting for its turn among its parent's children").until(*until)
        }
        None => Reason::new("waiting", "waiting"),
    }
}
