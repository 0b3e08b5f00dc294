//! Does one piece of a task's work, once its throttle allows. It commits nothing, and only gives a result.

use std::sync::Arc;

use leasehold_definitions::{agent::PlannerKind, pacing::Throttle};
use leasehold_engine::{model::history::History, policy::work::Work};

use crate::{
    observe, planner, tool,
    work_item::{WorkItem, WorkResult},
};

/// `history` is given for `Work::AskPlanner`.
pub(crate) async fn perform(item: &WorkItem, work: Work, history: Option<Arc<History>>) -> WorkResult {
    if let Some(throttle) = throttle(item, work) {
        match item.slots.take(Some(work), &throttle).await {
            Ok(None) => {}
            Ok(Some(delay)) => return WorkResult::Throttled(delay),
            Err(error) => return WorkResult::Broken(error),
        }
    }
    observe::request(item, work, std::pin::pin!(request(item, work, history))).await
}

async fn request(item: &WorkItem, work: Work, history: Option<Arc<History>>) -> WorkResult {
    match work {
        Work::AskPlanner(step) => {
            let decided = planner::decide(item, step, &history.unwrap_or_default()).await;
            decided.map_or_else(WorkResult::PlannerFailed, |decision| WorkResult::Decided(decision.into()))
        }
        Work::Dispatch(_) => WorkResult::Cleared,
        Work::Read(id) | Work::Send(id) => WorkResult::Attempted(id, tool::attempt(item, id).await),
        Work::Lookup(id) => WorkResult::LookedUp(id, Box::pin(tool::look_up(item, id)).await),
    }
}

/// Limits are always the current ones, whichever version the work is for.
fn throttle(item: &WorkItem, work: Work) -> Option<Throttle> {
    let catalog = &item.snapshot.catalog;
    match (work, item.agent().planner.kind()) {
        (Work::AskPlanner(_), PlannerKind::Model(name)) if item.snapshot.task.spec.undo.is_none() => {
            catalog.model(name)?.1.throttle(name)
        }
        (Work::Read(id) | Work::Dispatch(id), _) => {
            let name = &item.call(id).0.tool;
            catalog.tool(name)?.1.throttle(name)
        }
        _ => None,
    }
}
