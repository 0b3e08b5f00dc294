//! Undoes a task's writes one at a time, last first, and asks a person about any that it cannot.

use serde_json::json;

use crate::{
    protocol::{Action, Decision, Observation, Request},
    task::{Undo, UndoBy},
};

/// The log has one entry for each write that has been dealt with, so its length says which is next.
pub fn decide(undo: &[Undo], request: &Request) -> Decision {
    let entry = |write: &Undo, status: &str| json!({"call_id": write.call_id, "tool": write.tool, "status": status});
    let mut rest = undo.iter().skip(request.log.len()).peekable();
    let mut done = Vec::new();
    match request.observations.first() {
        Some(Observation::Call(call)) if call.status.happened() => {
            done.extend(rest.next().map(|write| entry(write, "undone")))
        }
        Some(Observation::Call(call)) => {
            let cause = call.error.as_ref().map_or("", |error| &error.message);
            let tool = rest.peek().map_or("", |write| &write.tool);
            let reason = format!("`{tool}` is not undone: `{}` ended as {}: {cause}", call.tool, call.status);
            return Decision::new(Action::Escalate { reason });
        }
        Some(Observation::Compensation { retry: false }) => {
            done.extend(rest.next().map(|write| entry(write, "resolved")))
        }
        _ => {}
    }
    let action = loop {
        let Some(write) = rest.next() else {
            let writes: Vec<_> = request.log.iter().copied().chain(&done).collect();
            break Action::Finish { output: json!({"writes": writes}) };
        };
        match &write.by {
            UndoBy::Call(proposal) => break Action::CallTools { calls: vec![proposal.clone()] },
            UndoBy::Person(cause) => {
                break Action::Escalate { reason: format!("`{}` is not undone: {cause}", write.tool) };
            }
            UndoBy::Nobody => done.push(entry(write, "not_undoable")),
        }
    };
    Decision { log_append: Some(done), ..Decision::new(action) }
}
