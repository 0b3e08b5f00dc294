//! Makes the one call that came through a gateway, and ends the task as that call ended.

use crate::model::protocol::{Action, CallObservation, CallStatus, Decision, MAX_ACTION_BYTES, Observation, Request};

pub fn decide(request: &Request) -> Decision {
    Decision::new(match request.observations.first() {
        None => match serde_json::from_str(request.task.input.text()) {
            Ok(proposal) => Action::CallTools { calls: vec![proposal] },
            Err(_) => fail("the input names no call".into()),
        },
        Some(Observation::Call(call)) if call.status == CallStatus::Succeeded => {
            // Text takes up to twice the room once it is quoted.
            let fits = call.result.text().len() + 64 <= MAX_ACTION_BYTES;
            Action::Finish {
                output: if fits { call.result.clone() } else { call.result.cut(MAX_ACTION_BYTES / 4) }.parse(),
            }
        }
        Some(Observation::Call(call)) => fail(shortfall(call)),
        Some(_) => fail("the call was not made".into()),
    })
}

fn fail(reason: String) -> Action {
    Action::Fail { reason, compensate: false }
}

/// Says why a call is no success.
pub fn shortfall(call: &CallObservation) -> String {
    let how = match call.status {
        CallStatus::Partial => "happened only in part".into(),
        _ if call.unconfirmed => "failed, but may have happened all the same".into(),
        status => format!("ended as {status}"),
    };
    let cause = call.error.iter().map(|error| format!(": {} ({})", error.message, error.code));
    let note = call.note.iter().map(|note| format!(". The reviewer's note: {note}"));
    [format!("`{}` {how}", call.tool)].into_iter().chain(cause).chain(note).collect()
}
