//! What a conversation does to a task: its words, its questions, steering, and the order of a thread's turns.

use leasehold_base::{
    fault::Failure,
    file::{self, FileRef},
    json,
    time::Span,
};
use serde_json::Value;

use super::{calls, recovery};
use crate::{
    access::Actor,
    commands::transition::Transition,
    model::{
        call::Recovery,
        call_state::{CallEvent, CallState},
        event::TaskEvent,
        outbox::{Message, Outgoing},
        outcome::Outcome,
        progress::Wait,
        protocol::CallStatus,
        thread::{MAX_UNHEARD, Said, Speaker},
    },
};

/// A user who has left must not keep a task open for ever, nor bother a reviewer.
const TIME_TO_ANSWER: Span = Span::days(30);

pub(crate) fn note_user(t: &mut Transition, said: &Said, by: Option<Actor>) {
    let Said { id, content, files } = said.clone();
    t.record(TaskEvent::MessageCreated { id, role: Speaker::User, content, files, step: t.task.step, by });
}

/// Only a turn has someone to say it to.
pub(crate) fn say(t: &mut Transition, words: &Value) {
    if t.task.spec.turn().is_some() && !words.is_null() && words != "" {
        let (id, content) = (t.new_id(), json::text(words).into_owned());
        let named = if words.is_string() { Vec::new() } else { file::named_in(&content) };
        let files = named.into_iter().map(|id| FileRef { id }).collect();
        t.record(TaskEvent::MessageCreated {
            id,
            role: Speaker::Assistant,
            content,
            files,
            step: t.task.step,
            by: None,
        });
    }
}

pub(crate) fn ask(t: &mut Transition, question: &str, schema: Option<Value>) {
    say(t, &question.into());
    t.task.progress.waiting.wait = Some(Wait::Answer { schema, until: t.cx.now + TIME_TO_ANSWER });
}

/// The task's children are steered too, since their writes are made on its behalf.
pub(crate) fn steer(t: &mut Transition, said: &Said, by: Option<Actor>) {
    note_user(t, said, by);
    let progress = &mut t.task.progress;
    progress.talk.steers += 1;
    if progress.talk.unheard.len() < MAX_UNHEARD {
        progress.talk.unheard.push(said.clone());
    }
    if let Some(Wait::Children { ids, .. }) = &progress.waiting.wait {
        t.change.outbox.extend(ids.iter().map(|&to| Outgoing::Message { to, message: Message::Steer(said.clone()) }));
    }
}

pub(crate) fn withdrawn() -> Failure {
    Failure::new("withdrawn", "the user sent a message before this was done")
}

/// Holds for as long as a message is unheard, so that it also catches a write which comes back as not sent. One whose
/// outcome is unknown is not sent again either, but looked up or asked about.
pub(crate) fn withdraw_writes(t: &mut Transition) {
    if t.task.progress.talk.unheard.is_empty() {
        return;
    }
    for id in t.call_ids(|call| call.is_write() || call.state() == CallState::Draft) {
        if t.task.calls[id].state().is_unsent() {
            let Failure { code, message, .. } = withdrawn();
            calls::settle(t, id, Some(CallEvent::Cancel), Outcome::error(CallStatus::Cancelled, &code, message));
        } else if t.task.calls[id].recovery == Some(Recovery::Resend { by_person: false }) {
            recovery::recover(t, id, 0);
        }
    }
}

/// For a task that is final.
pub(crate) fn pass_turn_on(t: &mut Transition) {
    let talk = &t.task.progress.talk;
    let next = talk.next_turn.filter(|_| !talk.awaits_turn);
    let untrusted = t.task.progress.untrusted.clone();
    t.change.outbox.extend(next.map(|to| Outgoing::Message { to, message: Message::NextTurn { untrusted } }));
}
