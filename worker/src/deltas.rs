//! Passes on what one attempt at a step says, for those who watch its task.

use leasehold_broker::{Relay, TextDelta};
use leasehold_engine::model::task::Task;
use uuid::Uuid;

/// A longer text is shown once it has been committed.
pub(crate) const MAX_STREAMED_BYTES: usize = 64 << 10;

pub(crate) struct DeltaSender {
    relay: Relay,
    /// The next piece, with all that has been said in place of its own text.
    so_far: TextDelta,
}

impl DeltaSender {
    pub fn new(relay: Relay, task: &Task, continues: bool) -> Self {
        let (thread, attempt) = (task.spec.turn().map(|thread| thread.id), Uuid::now_v7());
        Self {
            relay,
            so_far: TextDelta {
                task: task.id,
                thread,
                step: task.step + 1,
                attempt,
                offset: 0,
                text: String::new(),
                continues,
            },
        }
    }

    pub fn is_full(&self) -> bool {
        self.so_far.offset >= MAX_STREAMED_BYTES
    }

    pub fn add(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_STREAMED_BYTES)];
        if !text.is_empty() && !self.is_full() {
            self.send(text);
        }
    }

    /// Takes the whole text so far. One that does not go on from the last starts again.
    pub fn show(&mut self, whole: &str) {
        match whole.strip_prefix(&self.so_far.text) {
            Some(rest) => self.add(rest),
            None => {
                (self.so_far.attempt, self.so_far.offset, self.so_far.text) = (Uuid::now_v7(), 0, String::new());
                self.send(whole);
            }
        }
    }

    fn send(&mut self, text: &str) {
        self.relay.publish_delta(TextDelta { text: text.into(), ..self.so_far });
        self.so_far.offset += text.len();
        self.so_far.text.push_str(text);
    }
}
