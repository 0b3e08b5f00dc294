//! A user says something: to begin a turn, to answer its question, or to steer a task.

use std::collections::BTreeSet;

use leasehold_base::{
    id::{Name, TaskId},
    json,
    payload::Payload,
    refusal::Refusal,
    schema::Schema,
};
use serde_json::Value;

use super::{
    lifecycle::{
        builder::{self, TaskBuilder},
        ending, talk,
    },
    transition::{Context, Transition},
};
use crate::{
    access::{Principal, Role},
    model::{
        change::NewTask,
        progress::Wait,
        protocol::Observation,
        reason::{Reason, ReasonCode},
        spec::TaskSpec,
        task::Task,
        thread::{MAX_UNHEARD, Said, ThreadRef},
    },
};

pub struct NewTurn<'a> {
    pub agent: &'a str,
    pub thread: ThreadRef,
    pub said: &'a Said,
    /// An earlier turn has yet to pass the word on.
    pub awaits_turn: bool,
    /// What the turns before have read so far.
    pub untrusted: BTreeSet<Name>,
    /// That of the turn before, if it was this agent's.
    pub last_version: Option<u32>,
    pub traceparent: Option<String>,
}

impl NewTurn<'_> {
    /// Whether this user could begin a turn with the agent.
    pub fn check_agent(agent: &str, cx: Context) -> Result<(), Refusal> {
        check_finalized(cx).and_then(|()| builder::usable_agent(agent, cx)).map(drop)
    }

    /// `cx.owner` holds the sender's grants.
    pub fn admit(self, by: &Principal, cx: Context) -> Result<NewTask, Refusal> {
        by.require(Role::Member)?;
        check_finalized(cx)?;
        let (input, actor) = (self.said.value(), by.actor_in(&by.tenant));
        let spec = TaskSpec { thread: Some(self.thread), traceparent: self.traceparent, ..TaskSpec::default() };
        // A thread stays on its side of a trial. Once its version is out of use, it takes the live one.
        let stays = self.last_version.zip(cx.catalog.rollout(self.agent));
        let version = stays.map(|(last, rollout)| if rollout.runs(last) { last } else { rollout.live });
        let mut builder = TaskBuilder::checked((self.agent, version), &input, &by.tenant, &by.user, spec, cx)?;
        (builder.task.progress.talk.awaits_turn, builder.task.progress.untrusted) = (self.awaits_turn, self.untrusted);
        Ok(builder.complete_with(Some(actor.clone()), |t| talk::note_user(t, self.said, Some(actor))))
    }
}

fn check_finalized(cx: Context) -> Result<(), Refusal> {
    if cx.catalog.keeps_format_1 { Err(Refusal::not_finalized("a message")) } else { Ok(()) }
}

impl Task {
    pub fn awaits_answer(&self) -> bool {
        matches!(self.progress.waiting.wait, Some(Wait::Answer { .. }))
    }

    pub fn can_be_steered(&self) -> bool {
        !self.status.is_final() && self.progress.outcome.ending.is_none()
    }

    /// Whether a turn that follows it can start at once.
    pub fn has_passed_turn_on(&self) -> bool {
        self.status.is_final() && !self.progress.talk.awaits_turn
    }
}

/// It is the answer if the task is a turn that waits for one.
pub(super) fn handle(t: &mut Transition, by: &Principal, said: &Said) -> Result<(), Refusal> {
    by.may_control(&t.task.tenant, &t.task.owner)?;
    check_finalized(t.cx)?;
    ending::check_not_ended(t)?;
    let actor = Some(by.actor_in(&t.task.tenant));
    match &t.task.progress.waiting.wait {
        Some(Wait::Answer { schema, .. }) => {
            let answer = Payload::of(&read_answer(said, schema.as_ref())?);
            talk::note_user(t, said, actor);
            let progress = &mut t.task.progress;
            progress.notices.push(Observation::Answer { answer });
            (progress.waiting.wait, progress.spending.starts_at) = (None, Some(t.cx.now));
        }
        _ if t.task.spec.undo.is_some() => {
            return Err(Refusal::conflict("not_steerable", "a compensation takes no messages"));
        }
        _ if t.task.progress.talk.unheard.len() >= MAX_UNHEARD => {
            return Err(Refusal::over_quota(format!("the task has yet to hear {MAX_UNHEARD} earlier messages")));
        }
        _ => talk::steer(t, said, actor),
    }
    Ok(())
}

/// Text that does not fit the question's schema is read as JSON, so that `3` answers a question for a number.
/// One with files may also be taken for its one file.
fn read_answer(said: &Said, schema: Option<&Value>) -> Result<Value, Refusal> {
    let Some(schema) = schema.and_then(|schema| Schema::try_from(schema.clone()).ok()) else { return Ok(said.value()) };
    let fitting = |answer: Value| json::admit(&answer).and_then(|()| schema.check(&answer)).map(|()| answer);
    let other_reading = || match &said.files[..] {
        [] => json::parse(said.content.as_bytes()).ok(),
        [only] => Some(json::to_value(only)),
        _ => None,
    };
    let answer = fitting(said.value()).or_else(|why| other_reading().ok_or(why).and_then(fitting));
    answer.map_err(|why| Refusal::invalid("invalid_answer", format!("the answer does not fit the question: {why}")))
}

/// A later turn has been made. With `interrupts`, this one is cancelled for it. `next` is set on the one just before.
pub(super) fn make_way(t: &mut Transition, by: &Principal, next: Option<TaskId>, interrupts: bool) {
    t.task.progress.talk.next_turn = next.or(t.task.progress.talk.next_turn);
    if interrupts && !t.task.status.is_final() {
        let reason = Reason::new(ReasonCode::Interrupted, "a later message interrupted it");
        ending::cancel(t, reason, Some(by.actor_in(&t.task.tenant)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_text_unless_only_json_fits() {
        let said = |text: &str| Said::new(uuid::Uuid::nil(), text.into(), Vec::new()).unwrap();
        let read = |text, kind| {
            read_answer(&said(text), Some(&serde_json::json!({"type": kind}))).map_err(|refusal| refusal.code)
        };
        assert_eq!([read("3", "string"), read("3", "integer")], [Ok("3".into()), Ok(3.into())]);
        assert_eq!(read("three", "integer").unwrap_err(), "invalid_answer");
    }
}
