//! Whether a running workflow can move to a newer version of its steps.

use leasehold_base::{json, payload::Payload};
use leasehold_definitions::workflow::WorkflowStep;

use crate::model::workflow_cursor::Cursor;

/// Whether a task that stands at `state` in the old steps would go on from the same place in the new ones: the steps
/// that it has run, and the one that it is in, must still be the first and in the same order.
pub(crate) fn check(old: &[WorkflowStep], new: &[WorkflowStep], state: &Payload) -> Result<(), String> {
    let cursor: Cursor = state.read().unwrap_or_default();
    let is_inside = cursor.item + cursor.pending > 0;
    let identity = |step: &WorkflowStep, index| match &step.id {
        Some(id) => {
            // The items that are done are known by their count alone.
            let items = (index == cursor.step && step.for_each.is_some()).then_some((&step.for_each, &step.condition));
            json::encode(&(id, &step.call, &step.agent, step.kind().map(<&str>::from).ok(), items))
        }
        None => json::encode(step),
    };
    let has_changed = |index: &usize| {
        old.get(*index).map(|step| identity(step, *index)) != new.get(*index).map(|step| identity(step, *index))
    };
    match (0..cursor.step + usize::from(is_inside)).find(has_changed) {
        Some(index) => Err(format!("it has reached step {}, which is another in the current version", index + 1)),
        None => Ok(()),
    }
}
