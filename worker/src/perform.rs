//! Does one piece of a task's work, once the spend cap, its circuits and its throttle allow.
//! It commits nothing, and only gives a result.

use std::sync::Arc;

use leasehold_base::{id::CallId, queue::Queue};
use leasehold_definitions::destination::{Evidence, Line};
use leasehold_engine::{
    model::{history::History, reason::Delay},
    policy::work::Work,
};
use leasehold_store::{Result, Snapshot};

use crate::{
    apps::affinity::Affinity,
    circuits::Ending,
    observe, planner,
    retry::retry,
    target::{self, Target},
    tool,
    work_item::{WorkItem, WorkResult},
    worker::Worker,
};

/// `history` is given for `Work::AskPlanner`.
pub(crate) async fn perform(item: &WorkItem, work: Work, history: Option<Arc<History>>) -> WorkResult {
    let performed = async {
        match delay_at_spend_cap(item, work).await? {
            Some(delay) => Ok(WorkResult::Throttled(delay)),
            None => try_each_target(item, work, &history.unwrap_or_default()).await,
        }
    };
    item.with_waste(performed.await.unwrap_or_else(WorkResult::Broken))
}

/// Whether [`perform`] would clear this write without a wait or a statement. If so, it has its app's slot.
pub(crate) fn clears_at_once(worker: &Worker, affinity: &Affinity, snapshot: &Snapshot, id: CallId) -> bool {
    let (work, task) = (Work::Dispatch(id), &snapshot.task);
    let is_free = |target: &Target| {
        target.throttle.is_none() && target.route.iter().all(|route| worker.circuits.open_on(route).is_empty())
    };
    let has_a_way = || match task.queue_for(work, snapshot.agent(), &snapshot.catalog) {
        Queue::Named(queue) => worker.settings.queues.contains(&queue),
        queue => affinity.keep_free_slot_for_write(&worker.apps, task, &queue),
    };
    !worker.draining.is_cancelled()
        && !meets_spend_cap(snapshot, work)
        && target::of(snapshot, work).iter().all(is_free)
        && has_a_way()
}

/// A cap holds back only what may cost something, and never a write that has been sent or an undoing.
fn meets_spend_cap(snapshot: &Snapshot, work: Work) -> bool {
    let may_cost = || match work {
        Work::AskPlanner(_) => !snapshot.agent().planner.is_fixed(),
        Work::Read(id) | Work::Dispatch(id) => {
            snapshot.call(id).1.cost.is_some() && !snapshot.call(id).0.has_unknown_outcome()
        }
        Work::Send(_) | Work::Lookup(_) => false,
    };
    snapshot.has_spend_cap && snapshot.task.spec.undo.is_none() && may_cost()
}

async fn delay_at_spend_cap(item: &WorkItem, work: Work) -> Result<Option<Delay>> {
    if !meets_spend_cap(&item.snapshot, work) {
        return Ok(None);
    }
    retry!(item.worker.settings.lease, Box::pin(item.worker.store.delay_at_spend_cap(&item.snapshot.task.tenant)))
}

/// Goes on to the next target only while one is unavailable.
async fn try_each_target(item: &WorkItem, work: Work, history: &History) -> Result<WorkResult> {
    let circuits = &item.worker.circuits;
    let (mut line, mut failed) = (Line { destinations: Vec::new(), is_of_writes: false }, None);
    for target in target::of(&item.snapshot, work) {
        if let Some(route) = target.route.as_ref().filter(|_| target.heeds_circuits)
            && let Some(open) = retry!(item.worker.settings.lease, circuits.admit(route, target.is_unrepeatable))?
        {
            line.destinations.push(open);
            line.is_of_writes = target.is_unrepeatable;
            continue;
        }
        let probed = target.route.as_ref().map(|route| circuits.open_on(route)).unwrap_or_default();
        if let Some(throttle) = &target.throttle
            && let Some(delay) = item.slots.take(Some(work), throttle).await?
        {
            circuits.cancel_probes(&probed).await;
            return Ok(WorkResult::Throttled(delay));
        }
        if !take_app_slot(item, work).await {
            circuits.cancel_probes(&probed).await;
            return Ok(WorkResult::Elsewhere);
        }
        let result =
            observe::request(item, work, target.model, std::pin::pin!(request(item, work, &target, history))).await;
        let Some(route) = target.route.as_ref().filter(|_| !matches!(result, WorkResult::Cleared)) else {
            return Ok(result);
        };
        let (task, fault) = (item.snapshot.task.id, result.fault());
        circuits.note(route, Ending { task, fault, probed: &probed, is_unrepeatable: target.is_unrepeatable }).await;
        let is_fallback = failed.is_some() || !line.destinations.is_empty();
        match route.judge(fault) {
            // A fallback that cannot work must not be worse than none.
            _ if is_fallback && fault.is_some_and(|fault| !fault.failure.retryable) => {}
            Evidence::Up | Evidence::Nothing => return Ok(result),
            Evidence::Down | Evidence::OwnDown => failed = Some(result),
        }
    }
    Ok(failed.unwrap_or(WorkResult::Unavailable(line)))
}

/// Says whether the work can go on. A write's dispatch is committed only once its app has a slot for it.
async fn take_app_slot(item: &WorkItem, work: Work) -> bool {
    let (task, affinity) = (&item.snapshot.task, &item.affinity);
    let queue @ Queue::App { .. } = task.queue_for(work, item.agent(), &item.snapshot.catalog) else { return true };
    let slot = match work {
        Work::Send(_) => affinity.take_for_write(),
        _ => affinity.take_slot(&item.worker.apps, task, &queue).await,
    };
    let can_go_on = slot.is_some() || matches!(work, Work::Send(_));
    match work {
        Work::Dispatch(_) => affinity.keep_for_write(slot),
        _ => drop(slot.map(|slot| item.app_slot.set(slot))),
    }
    can_go_on
}

async fn request(item: &WorkItem, work: Work, target: &Target<'_>, history: &History) -> WorkResult {
    match work {
        Work::AskPlanner(step) => {
            let decided = planner::decide(item, step, target.model, history).await;
            decided.map_or_else(
                |fault| WorkResult::PlannerFailed(fault, None),
                |decision| WorkResult::Decided(decision.into()),
            )
        }
        Work::Dispatch(_) => WorkResult::Cleared,
        Work::Read(id) | Work::Send(id) => WorkResult::Attempted(id, tool::attempt(item, id).await),
        Work::Lookup(id) => WorkResult::LookedUp(id, Box::pin(tool::look_up(item, id)).await),
    }
}
