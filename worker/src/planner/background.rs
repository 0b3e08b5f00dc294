//! What a planner is told beyond its own task: the thread's earlier turns, and what is remembered about its user.

use leasehold_base::{fault::Fault, json};
use leasehold_engine::model::{
    protocol::{Request, StepRequest, ThreadFacts},
    thread::{Memory, Past, PastEntry},
};

use crate::{retry::retry, work_item::WorkItem};

fn unavailable(error: leasehold_store::Error) -> Fault {
    Fault::not_sent("database_unavailable", error.to_string())
}

/// Empty for a task that is in no thread.
pub(super) async fn past(item: &WorkItem, from_summary: bool) -> Result<Past, Fault> {
    let Some(thread) = &item.snapshot.task.spec.thread else { return Ok(Past::default()) };
    retry!(item.worker.settings.lease, Box::pin(item.worker.store.past(thread, from_summary, None)))
        .map_err(unavailable)
}

/// Read for each step, so that one which has been deleted is never shown again.
pub(super) async fn memories(item: &WorkItem) -> Result<Option<Vec<Memory>>, Fault> {
    let owner = (&item.snapshot.task.tenant, &item.snapshot.task.owner);
    match item.agent().memory {
        true => retry!(item.worker.settings.lease, Box::pin(item.worker.store.memories(owner)))
            .map(Some)
            .map_err(unavailable),
        false => Ok(None),
    }
}

pub(super) async fn for_own_code<'a>(item: &'a WorkItem, request: &'a Request<'a>) -> Result<StepRequest<'a>, Fault> {
    let past = if request.log_start == 0 { past(item, false).await? } else { Past::default() };
    let thread = item.snapshot.task.spec.thread.as_ref().map(|thread| {
        let (mut messages, mut calls) = (Vec::new(), Vec::new());
        for entry in past.turns.iter().flat_map(|turn| &turn.entries) {
            match entry {
                PastEntry::Message(message) => messages.push(message),
                PastEntry::Call(call) => calls.push(call),
            }
        }
        messages.extend(&past.opening);
        ThreadFacts { key: &thread.key, messages: json::to_value(&messages), calls: json::to_value(&calls) }
    });
    let observations = request.observations.iter().map(|it| item.snapshot.task.timed(it)).collect();
    Ok(StepRequest { request, observations, thread, memories: memories(item).await?.map(|all| json::to_value(&all)) })
}
