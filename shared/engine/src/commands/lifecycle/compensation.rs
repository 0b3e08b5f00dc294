//! Starts the task that undoes an ended task's writes.

use leasehold_base::{fault::Failure, id::TaskId, json::empty_object, payload::Payload, refusal::Refusal};
use leasehold_definitions::{budget::Budget, definition::Kind};

use super::builder;
use crate::{
    access::Actor,
    commands::transition::Transition,
    model::{
        call::Call,
        event::TaskEvent,
        history::History,
        protocol::Proposal,
        spec::{Origin, Undo, UndoBy},
        unconfirmed::Verdict,
    },
    policy::gate::CallScope,
};

pub(crate) fn after_own_failure(t: &mut Transition, history: &History) {
    let undo = undo_list(t, history);
    if undo.is_empty() {
        return;
    }
    match start(t, undo, None) {
        Ok(task_id) => t.record(TaskEvent::CompensationStarted { task_id }),
        Err(refusal) => t.record(TaskEvent::Feedback { error: Failure::new(refusal.code, refusal.message) }),
    }
}

pub(crate) fn start(t: &mut Transition, undo: Vec<Undo>, by: Option<Actor>) -> Result<TaskId, Refusal> {
    // Room for each write's call, and for a person to retry it a few times.
    let room = Some(100 + 10 * undo.len() as u64);
    let mut builder =
        builder::relative(t, Origin::Compensation { task_id: t.task.id }, Some(undo), Default::default())?;
    builder.task.progress.spending.budget = Budget { max_steps: room, max_tool_calls: room, ..Budget::default() };
    let id = builder::adopt(t, builder.complete(by));
    t.task.progress.outcome.compensation = Some(id);
    Ok(id)
}

/// The writes that this task itself sent and that happened, or may have, last first.
pub(crate) fn undo_list(t: &Transition, history: &History) -> Vec<Undo> {
    let undo = |call: &Call| {
        let outcome = call.outcome.as_ref().filter(|outcome| call.sent.is_some() && !outcome.deduplicated)?;
        let result = match outcome.unconfirmed.then(|| verdict_on(call, history)) {
            None => Some(outcome.status.happened().then_some(&outcome.result)?),
            Some(Some(Verdict::Happened(result))) => Some(result),
            Some(Some(Verdict::DidNotHappen)) => return None,
            Some(Some(Verdict::SendAgain) | None) => None,
        };
        let (by, unconfirmed) = (undo_by(t, call, result), result.is_none());
        Some(Undo { call_id: call.id, tool: call.tool.clone(), by, unconfirmed })
    };
    history.calls.iter().rev().filter_map(undo).collect()
}

/// There is no result if nobody knows whether the write happened.
fn undo_by(t: &Transition, call: &Call, result: Option<&Payload>) -> UndoBy {
    let catalog = t.cx.catalog;
    if let Some(unreadable) = catalog.unreadable(Kind::Tool, &call.tool, None) {
        return UndoBy::Person(unreadable.to_string());
    }
    let tool = catalog.tool(&call.tool).map(|(_, tool)| tool).or(call.admitted_tool(catalog));
    let Some(compensate) = tool.and_then(|tool| tool.compensate.as_ref()) else { return UndoBy::Nobody };
    let Some(result) = result else {
        return UndoBy::Person("it is unconfirmed: it failed, but may have happened all the same".into());
    };
    let (scope, result) = (CallScope::new(t.task, call), result.lazy());
    let scope = [scope.variables(), vec![("result", (&result).into())]].concat();
    let arguments = compensate.with.as_ref().map_or(Ok(empty_object()), |with| with.render(&scope));
    arguments.map_or_else(UndoBy::Person, |arguments| UndoBy::Call(Proposal::new(&compensate.tool, arguments)))
}

/// What a person last said of an unconfirmed write. "It happened", said of several tries at once, is said of the last.
fn verdict_on<'a>(call: &Call, history: &'a History) -> Option<&'a Verdict> {
    history.calls.iter().rev().find_map(|later| {
        let position = later.precedents.iter().position(|it| it.earlier.write.call_id == call.id)?;
        let verdict = later.precedents[position].verdict.as_ref()?;
        (*verdict == Verdict::DidNotHappen || position + 1 == later.precedents.len()).then_some(verdict)
    })
}
