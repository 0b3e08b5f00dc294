//! Erases a final task's payloads. What it did, when and on whose word stays on the record.

use leasehold_base::{payload::Payload, refusal::Refusal};

use super::{lifecycle::ending, transition::Transition};
use crate::{
    access::Principal,
    model::{
        call::Call,
        history::History,
        reason::Reason,
        review::{Closing, Review, ReviewStatus},
        spec::TaskSpec,
    },
};

/// The store also drops the task's steps, signals, deliveries and event data, and rewrites its spec.
pub(super) fn handle(
    t: &mut Transition,
    by: &Principal,
    has_live_parent: bool,
    history: &History,
    reviews: &[Review],
) -> Result<(), Refusal> {
    ending::check_final(t, by)?;
    if has_live_parent {
        return Err(Refusal::conflict("task_not_final", "its parent may still need its output, and has to end first"));
    }
    let (spec, progress) = (&t.task.spec, &mut t.task.progress);
    let TaskSpec { depth, shadow, shadow_of, .. } = **spec;
    t.task.spec = TaskSpec { origin: spec.origin.clone(), depth, shadow, shadow_of, ..TaskSpec::default() }.into();
    progress.claim = None;
    (progress.output, progress.notices, progress.outcome.erased) = (Payload::NULL, Vec::new(), true);
    progress.unknown.clear();
    progress.talk.unheard.clear();
    for write in progress.unconfirmed.iter_mut().map(|it| &mut it.write) {
        (write.arguments, write.sent) = Default::default();
    }
    t.task.signals.clear();
    progress.outcome.reason = progress.outcome.reason.as_ref().map(Reason::without_payload);
    t.change.calls = history.calls.iter().cloned().map(Call::without_payloads).collect();
    for call in t.change.calls.iter_mut().filter(|call| !t.cx.catalog.has_had_tool(&call.tool)) {
        call.tool.clear();
    }
    t.change.reviews = reviews.iter().cloned().map(Review::without_payloads).collect();
    // Only a review of an undelivered event can still be open, and that event goes too.
    for review in t.change.reviews.iter_mut().filter(|review| review.status == ReviewStatus::Open) {
        review.close(Closing::Cancelled, t.cx.now);
    }
    Ok(())
}

impl Call {
    fn without_payloads(mut self) -> Self {
        (self.arguments, self.reference, self.delay) = (Payload::NULL, Payload::NULL, None);
        (self.precedents, self.unknown) = Default::default();
        self.request.iter_mut().for_each(|request| (request.target, request.impact) = (String::new(), None));
        self.approval.iter_mut().for_each(|approval| approval.note = None);
        self.sent.iter_mut().for_each(|sent| (sent.last_error, sent.lookup) = (None, None));
        if let Some(outcome) = &mut self.outcome {
            (outcome.result, outcome.note, outcome.headers, outcome.text) = Default::default();
            outcome.error.iter_mut().for_each(|error| error.message.clone_from(&error.code));
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn no_payload_is_left_and_the_record_of_the_write_stays() {
        let (mut h, by) = (Harness::submit(json!({"agent": "bot", "input": "SECRET"})).unwrap(), &user("ada"));
        let call = h.send("auto", json!({"card": "SECRET"}));
        h.answer(call, succeeded(json!("SECRET")));
        h.decide(json!({"type": "finish", "output": "SECRET"}));
        let history = &h.history.clone();
        assert_eq!(h.ask(Command::Erase { by, has_live_parent: true, history, reviews: &[] }), Err("task_not_final"));
        h.ask(Command::Erase { by, has_live_parent: false, history, reviews: &[] }).unwrap();
        let left = json!([h.task.spec, h.task.progress, h.change.calls]).to_string();
        assert!(!left.contains("SECRET") && h.change.calls[0].happened() && h.change.calls[0].sent.is_some(), "{left}");
    }
}
