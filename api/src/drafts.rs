//! What planners are saying at this moment. It is kept in memory, so that a reader who comes late gets all of it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::id::TaskId;
use leasehold_broker::TextDelta;
use tokio::{sync::watch, time::Instant};
use uuid::Uuid;

const MAX_BYTES: usize = 16 << 20;
const MAX_DRAFT_BYTES: usize = 256 << 10;
/// After this long without a word, a draft that nobody reads is dropped.
const KEPT: Duration = Duration::from_secs(30);

/// In order of step.
pub(crate) type Draft = Vec<Passage>;

/// What one attempt at a step has said.
#[derive(Clone)]
pub(crate) struct Passage {
    pub step: u32,
    pub attempt: Uuid,
    text: String,
}

#[derive(Default)]
pub(crate) struct Drafts(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_task: HashMap<TaskId, (watch::Sender<Draft>, Instant)>,
    /// As of the last tidying, and all that has come since.
    bytes: usize,
}

fn bytes_of(draft: &Draft) -> usize {
    draft.iter().map(|passage| size_of::<Passage>() + passage.text.len()).sum()
}

impl Drafts {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watch(&self, task: TaskId) -> watch::Receiver<Draft> {
        self.kept().by_task.entry(task).or_insert_with(|| (watch::Sender::default(), Instant::now())).0.subscribe()
    }

    pub fn hear(&self, words: TextDelta) {
        let Kept { by_task, bytes } = &mut *self.kept();
        if *bytes < MAX_BYTES || by_task.get(&words.task).is_some_and(|(draft, _)| !draft.is_closed()) {
            let (draft, heard_at) =
                by_task.entry(words.task).or_insert_with(|| (watch::Sender::default(), Instant::now()));
            (*bytes, *heard_at) = (*bytes + words.text.len(), Instant::now());
            draft.send_if_modified(|draft| add(draft, words));
        }
    }

    pub fn tidy(&self) {
        let Kept { by_task, bytes } = &mut *self.kept();
        by_task.retain(|_, (draft, heard_at)| !draft.is_closed() || heard_at.elapsed() < KEPT);
        *bytes = by_task.values().map(|(draft, _)| bytes_of(&draft.borrow())).sum();
    }
}

/// Says whether the draft has changed. After a lost piece, an attempt's text stays as it was.
fn add(draft: &mut Draft, TextDelta { step, attempt, offset, text, continues, .. }: TextDelta) -> bool {
    let has_room = bytes_of(draft) < MAX_DRAFT_BYTES;
    match draft.last_mut() {
        Some(last) if (last.attempt, last.text.len()) == (attempt, offset) && has_room => last.text.push_str(&text),
        Some(last) if last.step > step || last.attempt == attempt => return false,
        _ if offset > 0 || (continues && !has_room) => return false,
        _ => {
            draft.retain(|passage| continues && passage.step < step);
            draft.push(Passage { step, attempt, text });
        }
    }
    true
}

#[derive(Debug, PartialEq)]
pub(crate) enum Edit {
    Delta(String),
    Reset,
}

/// What one reader has of one task's text. The deltas since the last reset always add up to it.
#[derive(Default)]
pub(crate) struct Shown {
    text: String,
    attempts: Vec<(u32, Uuid)>,
    /// The reader holds text that the next words do not go on from.
    needs_reset: bool,
    /// What it holds may be words from an earlier connection that were never committed.
    may_hold_draft: bool,
    /// What steps up to this one said is in a message by now.
    committed_step: u32,
    failed: HashSet<Uuid>,
}

impl Shown {
    /// For a reader who may have text from an earlier connection.
    pub fn resumed(committed_step: u32, may_have_text: bool) -> Self {
        Self { needs_reset: may_have_text, may_hold_draft: may_have_text, committed_step, ..Self::default() }
    }

    fn wanted<'a>(&self, draft: &'a Draft) -> impl Iterator<Item = &'a Passage> {
        draft.iter().filter(|it| it.step > self.committed_step && !self.failed.contains(&it.attempt))
    }

    pub fn has_new_attempt(&self, draft: &Draft) -> bool {
        self.wanted(draft).last().is_some_and(|it| !self.attempts.contains(&(it.step, it.attempt)))
    }

    pub fn follow(&mut self, draft: &Draft) -> Vec<Edit> {
        let attempts: Vec<_> = self.wanted(draft).map(|it| (it.step, it.attempt)).collect();
        let text: String = self.wanted(draft).map(|it| &*it.text).collect();
        self.needs_reset |= !attempts.starts_with(&self.attempts) && !self.text.is_empty();
        let was_dropped = attempts.is_empty() && !self.attempts.is_empty();
        self.attempts = attempts;
        if text.is_empty() && self.text.is_empty() && !was_dropped { Vec::new() } else { self.show(&text) }
    }

    /// A message of this step has been committed. The reader is brought to exactly its text, and the next starts afresh.
    pub fn commit(&mut self, step: u32, text: &str) -> Vec<Edit> {
        let edits = self.show(text);
        *self = Self { needs_reset: true, committed_step: step, ..Self::default() };
        edits
    }

    /// What is on show of the steps after this one will never be committed.
    pub fn fail_after(&mut self, step: u32) {
        self.failed.extend(self.attempts.iter().filter(|(of, _)| *of > step).map(|(_, attempt)| attempt));
    }

    /// The task has ended, and nothing more will be committed. No step after `last_step` has said anything.
    pub fn end(&mut self, last_step: u32) -> Vec<Edit> {
        let holds_draft = !self.text.is_empty() || (self.may_hold_draft && last_step > self.committed_step);
        let edits = if holds_draft { vec![Edit::Reset] } else { Vec::new() };
        *self = Self::resumed(u32::MAX, false);
        edits
    }

    fn show(&mut self, text: &str) -> Vec<Edit> {
        let rest = text.strip_prefix(&self.text).filter(|_| !self.needs_reset);
        let reset = rest.is_none().then_some(Edit::Reset);
        let delta = Some(rest.unwrap_or(text)).filter(|it| !it.is_empty()).map(|it| Edit::Delta(it.into()));
        (self.text, self.needs_reset, self.may_hold_draft) = (text.into(), false, false);
        reset.into_iter().chain(delta).collect()
    }
}

/// The text of the steps after this one.
pub(crate) fn text_after(draft: &Draft, step: u32) -> String {
    draft.iter().filter(|it| it.step > step).map(|it| &*it.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(step: u32, attempt: u128, offset: usize, text: &str, continues: bool) -> TextDelta {
        let (task, attempt) = (Uuid::nil().into(), Uuid::from_u128(attempt));
        TextDelta { task, thread: None, step, attempt, offset, text: text.into(), continues }
    }

    fn draft_of<const N: usize>(pieces: [TextDelta; N]) -> Draft {
        let mut draft = Draft::new();
        for piece in pieces {
            add(&mut draft, piece);
        }
        draft
    }

    fn delta(text: &str) -> Edit {
        Edit::Delta(text.into())
    }

    #[test]
    fn a_draft_never_has_a_gap_nor_a_piece_twice() {
        let piece = |offset, text| words(1, 1, offset, text, false);
        assert_eq!(text_after(&draft_of([piece(0, "ab"), piece(0, "ab"), piece(2, "c"), piece(4, "e")]), 0), "abc");
        assert_eq!(text_after(&draft_of([piece(2, "c")]), 0), "");
    }

    #[test]
    fn a_retry_of_an_apps_step_replaces_only_that_steps_words() {
        let pieces = || [words(1, 1, 0, "One. ", true), words(2, 2, 0, "Tow", true)];
        let (mut draft, mut shown) = (draft_of(pieces()), Shown::default());
        assert_eq!(shown.follow(&draft), [delta("One. Tow")]);
        add(&mut draft, words(2, 3, 0, "Two.", true));
        assert_eq!(shown.follow(&draft), [Edit::Reset, delta("One. Two.")]);
    }

    #[test]
    fn the_end_takes_back_what_a_reader_may_have_from_before_unless_that_is_the_last_message() {
        assert_eq!([1, 2].map(|last_step| Shown::resumed(1, true).end(last_step)), [vec![], vec![Edit::Reset]]);
    }

    #[test]
    fn a_commit_brings_the_reader_to_its_text_and_late_words_change_nothing() {
        let draft = draft_of([words(1, 1, 0, "Hel", false)]);
        for (committed, edits) in [("Hello", vec![delta("lo")]), ("Bye", vec![Edit::Reset, delta("Bye")])] {
            let mut shown = Shown::default();
            shown.follow(&draft);
            assert_eq!((shown.commit(1, committed), shown.follow(&draft)), (edits, vec![]));
        }
    }
}
