//! Everything that must be committed together with a task's row.

use leasehold_base::id::{Tag, TaskId};

use super::{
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
    pub new_tasks: Vec<NewTask>,
}

impl Change {
    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.calls.is_empty()
            && self.outbox.is_empty()
            && self.announcements.is_empty()
            && self.is_plain()
    }

    /// Whether it touches only the task's own row, history, calls and reviews, and what it sends out.
    pub fn is_plain(&self) -> bool {
        let is_in_thread =
            |it: &TaskEvent| matches!(it, TaskEvent::MessageCreated { .. } | TaskEvent::ThreadSummarized { .. });
        !self.events.iter().any(is_in_thread)
            && self.signal_received.is_none()
            && self.signals_taken.is_empty()
            && self.business_keys.is_empty()
            && self.new_tasks.is_empty()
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
    ReviewClosed(Review),
}
