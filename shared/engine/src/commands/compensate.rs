//! A person asks for an ended task's writes to be undone.

use leasehold_base::{id::TaskId, refusal::Refusal};

use super::{
    lifecycle::{compensation, ending},
    transition::Transition,
};
use crate::{access::Principal, model::history::History};

/// A task is compensated once: asking again gives the same task.
pub(super) fn handle(t: &mut Transition, by: &Principal, history: &History) -> Result<TaskId, Refusal> {
    ending::check_final(t, by)?;
    match t.task.progress.outcome.compensation {
        Some(existing) => Ok(existing),
        None => compensation::start(t, compensation::undo_list(t, history), Some(by.actor_in(&t.task.tenant))),
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn the_writes_are_listed_last_first_and_a_task_is_compensated_once() {
        let (mut h, by) = (Harness::new(), &user("ada"));
        for tool in ["undoable", "auto"] {
            let call = h.send(tool, json!({}));
            h.answer(call, succeeded(json!({"id": "r1"})));
        }
        h.decide(json!({"type": "finish"}));
        let history = &h.history.clone();
        let first = h.ask(Command::Compensate { by, history });
        let undo = json!(h.started(0).task.spec.undo);
        assert_eq!(json!([undo[0]["by"], undo[1]["by"]["call"]["arguments"]]), json!(["nobody", {"id": "r1"}]));
        assert_eq!((h.ask(Command::Compensate { by, history }), h.change.new_tasks.len()), (first, 0));
    }
}
