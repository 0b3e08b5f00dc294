//! Everything that must be committed together with a task's row.

use leasehold_base::id::{Name, ReviewId, Tag, TaskId};
use leasehold_definitions::budget::Usage;

use super::{
    allowance::{Draw, DrawChange},
    business_key::KeyChange,
    call::Call,
    event::TaskEvent,
    history::StepRecord,
    outbox::Outgoing,
    review::Review,
    task::{Signal, Task},
};

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// In order; the last one's number is the task's `last_event`.
    pub events: Vec<TaskEvent>,
    pub step: Option<StepRecord>,
    pub calls: Vec<Call>,
    pub reviews: Vec<Review>,
    pub outbox: Vec<Outgoing>,
    pub announcements: Vec<Announcement>,
    pub signal_received: Option<(Signal, Option<Tag>)>,
    pub signals_taken: Vec<i64>,
    pub business_keys: Vec<KeyChange>,
    pub draws: Vec<DrawChange>,
    /// The untrusted tools whose results its owner gets through a gateway.
    pub untrusted_reads: Vec<Name>,
    /// By the task itself, without what its children hand up.
    pub spent: Usage,
    pub new_tasks: Vec<NewTask>,
}

impl Change {
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.calls.is_empty()
            && self.outbox.is_empty()
            && self.announcements.is_empty()
            && self.business_keys.is_empty()
            && self.draws.is_empty()
            && !self.reaches_further()
    }

    /// Whether it touches more than the task's own row, history, calls, reviews, keys and draws, and what it sends out.
    pub fn reaches_further(&self) -> bool {
        let is_in_thread =
            |it: &TaskEvent| matches!(it, TaskEvent::MessageCreated { .. } | TaskEvent::ThreadSummarized { .. });
        self.events.iter().any(is_in_thread)
            || self.signal_received.is_some()
            || !self.signals_taken.is_empty()
            || !self.untrusted_reads.is_empty()
            || self.draws_to_show().next().is_some()
            || !self.new_tasks.is_empty()
    }

    /// Adds the change that followed it, so that both can be one commit. At most one of them may have a step or a signal.
    pub fn extend(&mut self, next: Self) {
        let Self {
            events,
            step,
            calls,
            reviews,
            outbox,
            announcements,
            signal_received,
            signals_taken,
            business_keys,
            draws,
            untrusted_reads,
            spent,
            new_tasks,
        } = next;
        self.calls.retain(|call| calls.iter().all(|it| it.id != call.id));
        self.reviews.retain(|review| reviews.iter().all(|it| it.id != review.id));
        self.events.extend(events);
        self.step = self.step.take().or(step);
        self.calls.extend(calls);
        self.reviews.extend(reviews);
        self.outbox.extend(outbox);
        self.announcements.extend(announcements);
        self.signal_received = self.signal_received.take().or(signal_received);
        self.signals_taken.extend(signals_taken);
        self.business_keys.extend(business_keys);
        self.draws.extend(draws);
        self.untrusted_reads.extend(untrusted_reads);
        self.spent.add(&spent);
        self.new_tasks.extend(new_tasks);
    }

    /// The draws of the reviews that it opens. Before it is committed, each must be set against what is used.
    pub fn draws_to_show(&self) -> impl Iterator<Item = (&Review, &Draw)> {
        let opened = self.announcements.iter().filter_map(|announcement| match announcement {
            Announcement::ReviewOpened(review) => Some(review),
            _ => None,
        });
        opened.flat_map(|review| review.subject.allowances.iter().map(move |draw| (review, draw)))
    }

    /// Puts one of those in its place, in every copy of its review.
    pub fn show_draw(&mut self, task: &mut Task, id: ReviewId, draw: &Draw) {
        let announced = self.announcements.iter_mut().filter_map(|announcement| match announcement {
            Announcement::ReviewOpened(review) | Announcement::ReviewClosed(review) => Some(review),
            _ => None,
        });
        let copies = announced.chain(&mut self.reviews).chain(&mut task.reviews);
        copies.filter(|review| review.id == id).for_each(|review| review.show_draw(draw));
    }
}

#[derive(Clone, Debug)]
pub struct NewTask {
    pub task: Task,
    pub change: Change,
    /// For a fork: the task whose steps up to `task.step` it starts with.
    pub steps_from: Option<TaskId>,
}

/// What subscribers and webhooks are told of. A review is given as it stood at that moment.
#[derive(Clone, Debug)]
pub enum Announcement {
    TaskEnded,
    ReviewOpened(Review),
    /// Only its channels are told.
    ReviewVoted(Review),
    ReviewClosed(Review),
}
