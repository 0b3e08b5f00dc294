//! A person asks for an ended task's writes to be undone.

use leasehold_base::{id::TaskId, refusal::Refusal};

use super::{
    lifecycle::{compensation, ending},
    transition::Transition,
};
use crate::{
    access::Principal,
    model::{history::History, spec::UndoBy, undoing::Undoing},
};

/// The compensation that a task already has.
pub struct EarlierCompensation {
    pub writes: Vec<Undoing>,
    /// It has ended, and has been neither erased nor forked, so that `writes` is all there is to know.
    pub is_settled: bool,
}

/// Asking twice gives the same task. With `again`, a new one takes up the writes that the earlier one left standing.
pub(super) fn handle(
    t: &mut Transition,
    by: &Principal,
    history: &History,
    again: Option<&EarlierCompensation>,
) -> Result<TaskId, Refusal> {
    ending::check_final(t, by)?;
    let mut undo = compensation::undo_list(t, history);
    match (t.task.progress.outcome.compensation, again) {
        (Some(existing), None) => return Ok(existing),
        (Some(_), Some(earlier)) if !earlier.is_settled => {
            let message = "its compensation has not ended, or has been forked, erased or removed";
            return Err(Refusal::conflict("task_compensated", message));
        }
        (Some(_), Some(earlier)) => {
            undo.retain(|it| earlier.writes.iter().any(|write| write.call_id == it.call_id && write.status.is_left()));
            if undo.iter().all(|it| it.by == UndoBy::Nobody) {
                return Err(Refusal::conflict("nothing_to_undo", "no write is left that can be undone"));
            }
        }
        (None, _) => {}
    }
    compensation::start(t, undo, Some(by.actor_in(&t.task.tenant)))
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
        let first = h.ask(Command::Compensate { by, history, again: None });
        let undo = json!(h.started(0).task.spec.undo);
        assert_eq!(json!([undo[0]["by"], undo[1]["by"]["call"]["arguments"]]), json!(["nobody", {"id": "r1"}]));
        assert_eq!((h.ask(Command::Compensate { by, history, again: None }), h.change.new_tasks.len()), (first, 0));
    }
}
