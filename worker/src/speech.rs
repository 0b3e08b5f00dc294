//! Passes on what one attempt at a step says, for those who watch its task.

use leasehold_broker::{Relay, Words};
use leasehold_engine::model::task::Task;
use uuid::Uuid;

/// A longer text is shown once it has been committed.
pub(crate) const MAX_SPOKEN_BYTES: usize = 64 << 10;

pub(crate) struct Speech {
    relay: Relay,
    /// The next piece, with all that has been said in place of its own text.
    so_far: Words,
}

impl Speech {
    pub fn new(relay: Relay, task: &Task, continues: bool) -> Self {
        let (thread, attempt) = (task.spec.turn().map(|thread| thread.id), Uuid::now_v7());
        Self {
            relay,
            so_far: Words {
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
        self.so_far.offset >= MAX_SPOKEN_BYTES
    }

    pub fn add(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_SPOKEN_BYTES)];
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
        self.relay.speak(Words { text: text.into(), ..self.so_far });
        self.so_far.offset += text.len();
        self.so_far.text.push_str(text);
    }
}
