//! Undoes a task's writes one at a time, last first, and asks a person about any that it cannot.

use serde_json::{Value, json};

use crate::model::{
    protocol::{Action, CallObservation, CallStatus, Decision, Observation, Proposal, Request},
    spec::{Undo, UndoBy},
};

/// The log has one entry for each write that has been dealt with, so its length says which is next.
pub fn decide(undo: &[Undo], request: &Request) -> Decision {
    let mut rest = undo.iter().skip(request.log.len()).peekable();
    let mut done = Vec::new();
    match request.observations.first() {
        Some(Observation::Call(call)) => match shortfall(call) {
            None => done.extend(rest.next().map(|write| entry(write, "undone"))),
            Some(why) => {
                let reason = format!("`{}` {why}", rest.peek().map_or("", |write| &write.tool));
                return Decision::new(Action::Escalate { reason });
            }
        },
        Some(Observation::Compensation { retry: false }) => {
            done.extend(rest.next().map(|write| entry(write, "resolved")))
        }
        _ => {}
    }
    let action = loop {
        let Some(write) = rest.next() else {
            let writes: Vec<_> = request.log.iter().map(|entry| entry.parse()).chain(done.iter().cloned()).collect();
            break Action::Finish { output: json!({"writes": writes}) };
        };
        match &write.by {
            UndoBy::Call(proposal) => {
                break Action::CallTools {
                    calls: vec![Proposal { reference: json!(write.call_id), ..proposal.clone() }],
                };
            }
            UndoBy::Person(cause) => {
                break Action::Escalate { reason: format!("`{}` is not undone: {cause}", write.tool) };
            }
            UndoBy::Nobody => done.push(entry(write, "not_undoable")),
        }
    };
    Decision { log_append: Some(done), ..Decision::new(action) }
}

fn entry(write: &Undo, status: &str) -> Value {
    let mut entry = json!({"call_id": write.call_id, "tool": write.tool, "status": status});
    if write.unconfirmed {
        entry["unconfirmed"] = true.into();
    }
    entry
}

/// Why this call does not show its write to be undone.
fn shortfall(call: &CallObservation) -> Option<String> {
    let (tool, cause) = (&call.tool, call.error.as_ref().map_or("", |error| &error.message));
    Some(match call.status {
        CallStatus::Succeeded if call.deduplicated => {
            format!("may not be undone: `{tool}` was not sent, as the same call had been made before")
        }
        CallStatus::Succeeded => return None,
        CallStatus::Partial => format!("is undone only in part: `{tool}` ended as partial"),
        _ if call.unconfirmed => format!("may or may not be undone: `{tool}` failed, but is unconfirmed: {cause}"),
        status => format!("is not undone: `{tool}` ended as {status}: {cause}"),
    })
}
