//! A message arrives from a task's parent or child.

use leasehold_base::time::Span;

use super::{
    lifecycle::{children, ending, timers},
    transition::Transition,
};
use crate::model::{
    outbox::{Message, Outgoing},
    progress::Wait,
    reason::ReasonCode,
};

/// Each message must be delivered once.
pub(super) fn handle(t: &mut Transition, message: &Message) {
    if let Message::ChildEnded { usage, .. } | Message::SpentLate { usage } = *message {
        t.task.progress.spending.usage.add(&usage);
        // Or cancelling a child would wipe out what its own children had spent.
        let late = t.task.parent.filter(|_| t.task.status.is_final());
        t.change.outbox.extend(late.map(|to| Outgoing::Message { to, message: Message::SpentLate { usage } }));
    }
    if let Message::ChildEnded { untrusted, .. } | Message::NextTurn { untrusted } = message {
        t.task.progress.untrusted.extend(untrusted.iter().cloned());
    }
    if let Message::NextTurn { .. } = message {
        (t.task.progress.talk.awaits_turn, t.task.progress.spending.starts_at) = (false, Some(t.cx.now));
        t.task.status.is_final().then(|| super::lifecycle::talk::pass_turn_on(t));
    }
    if t.task.status.is_final() {
        return;
    }
    let (deadline, progress) = (t.task.deadline(), &mut t.task.progress);
    match (message, &mut progress.waiting.wait) {
        (Message::Cancel { reason }, _) => ending::cancel(t, reason.clone(), None),
        (Message::Steer(said), _) if progress.outcome.ending.is_none() => super::lifecycle::talk::steer(t, said, None),
        (&Message::Pause { paused, version }, _) if version >= progress.waiting.parent_version => {
            (progress.waiting.paused_above, progress.waiting.parent_version) =
                (paused && progress.outcome.ending.is_none(), version);
            timers::clear_delays(t, |delay| delay.reason.code == ReasonCode::ParentPaused);
            children::pass_on_pause(t);
        }
        (Message::Start { until }, Some(Wait::Turn { .. })) => {
            let allowed = progress.spending.budget.wall_time().min(Span::between(t.cx.now, *until));
            (progress.waiting.wait, progress.spending.starts_at, progress.spending.budget.deadline) =
                (None, Some(t.cx.now), Some(allowed));
        }
        (Message::ChildEnded { child, .. }, Some(Wait::Children { unstarted, ended, .. })) => {
            *ended += 1;
            // A child that was cancelled before its turn frees no place.
            if let Some(position) = unstarted.iter().position(|id| id == child) {
                unstarted.remove(position);
            } else if !unstarted.is_empty() {
                t.change
                    .outbox
                    .push(Outgoing::Message { to: unstarted.remove(0), message: Message::Start { until: deadline } });
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn the_end_of_a_child_adds_its_usage_and_gives_the_next_its_turn() {
        let mut parent = Harness::new();
        parent.decide(json!({"type": "spawn", "children": [{"agent": "bot"}, {"agent": "bot"}], "max_parallel": 1}));
        let (mut first, mut second) = (parent.started(0), parent.started(1));
        assert_eq!(second.standing(), "waiting: max_parallel");
        first.decide(json!({"type": "finish"}));
        parent.ask(Command::Receive { message: &first.messages()[0].1 }).unwrap();
        let (to, message) = &parent.messages()[0];
        second.ask(Command::Receive { message }).unwrap();
        assert_eq!(
            (*to, second.standing(), parent.task.progress.spending.usage.steps),
            (second.task.id, "queued".into(), 2)
        );
    }

    #[test]
    fn a_pause_that_is_overtaken_by_its_resume_does_not_hold() {
        let mut h = Harness::new();
        for (paused, version, standing) in
            [(true, 3, "paused: parent_paused"), (false, 5, "queued"), (true, 4, "queued")]
        {
            h.ask(Command::Receive { message: &Message::Pause { paused, version } }).unwrap();
            assert_eq!(h.standing(), standing);
        }
    }
}
