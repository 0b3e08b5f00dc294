//! The last of a step's children has ended.

use super::transition::Transition;
use crate::model::{
    event::TaskEvent,
    protocol::{ChildOutcome, Observation},
    status::Status,
};

/// The outcomes are in the order of spawning. Whoever reads them cuts each to its share, so as never to hold them all.
pub(super) fn handle(t: &mut Transition, outcomes: &[ChildOutcome]) {
    let succeeded = outcomes.iter().filter(|child| child.status == Status::Succeeded).count();
    t.record(TaskEvent::ChildrenEnded { succeeded, other: outcomes.len() - succeeded });
    t.task.progress.notices.extend(outcomes.iter().cloned().map(Observation::Child));
    t.task.progress.waiting.wait = None;
}

#[cfg(test)]
mod tests {
    use crate::{commands::testing::*, model::protocol::ChildOutcome};

    #[test]
    fn the_parent_goes_on_with_its_childrens_outputs() {
        let mut h = Harness::new();
        h.decide(json!({"type": "spawn", "children": [{"agent": "bot"}]}));
        assert_eq!(h.standing(), "waiting: children");
        let (task_id, output) = (h.started(0).task.id, Payload::of(&42));
        h.ask(Command::ChildrenEnded {
            outcomes: &[ChildOutcome { task_id, status: Status::Succeeded, output, reason: None }],
        })
        .unwrap();
        assert_eq!((h.standing(), &h.observed()[0]["output"]), ("queued".into(), &json!(42)));
    }
}
