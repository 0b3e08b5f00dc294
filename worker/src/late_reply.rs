//! Keeps a write's reply when its lease or its app's connection has ended, until the database takes it.

use std::{sync::Arc, time::Duration};

use leasehold_base::fault::Fault;
use leasehold_engine::model::{
    attempt::{Attempt, Dispatched, LateReply},
    call::Call,
    task::Task,
};
use leasehold_outbound::secrets::Secrets;
use leasehold_store::{Result, Store};

use crate::{
    apps::{
        connection::Connection,
        messages::{Reply, ToApp},
    },
    persist::persist,
    tool,
    work_item::{WorkItem, WorkResult},
    worker::Worker,
};

/// Half of how long a reply is kept through an outage, as `persist!` doubles it.
const PATIENCE: Duration = Duration::from_secs(12 * 3600);

/// Does nothing for any other result.
pub(crate) async fn offer(store: &Store, item: &WorkItem, result: WorkResult) {
    let WorkResult::Attempted(call, attempt) = result else { return };
    let Some(reply) = Dispatched::of(item.call(call).0).and_then(|sent| LateReply::new(sent, attempt)) else {
        return item.acknowledge();
    };
    let task = &item.snapshot.task;
    match persist!(PATIENCE, store.offer_late_reply(task.id, Some(task.epoch), &reply)) {
        Ok(()) => {
            item.acknowledge();
            tracing::info!(%call, "offered a write's reply after its lease had ended");
        }
        Err(error) => tracing::error!(%call, "a write's reply is lost: {error}"),
    }
}

/// The lease ended while the write's dispatch was being committed, so only this worker knows that it never left.
pub(crate) async fn offer_unsent(store: &Store, task: &Task, call: &Call) {
    let Some(to) = Dispatched::of(call).filter(|sent| !sent.is_resend) else { return };
    let reply =
        LateReply { to, attempt: Attempt::Faulted(Fault::not_sent("lease_lost", "the lease ran out before sending")) };
    if let Err(error) = persist!(PATIENCE, store.offer_late_reply(task.id, Some(task.epoch), &reply)) {
        tracing::error!(call = %call.id, "a write that was never sent keeps its unknown outcome: {error}");
    }
}

/// For a reply that no request waits for.
pub(crate) async fn take_from_app(worker: Arc<Worker>, from: Arc<Connection>, ticket: String, reply: Reply) {
    match settle(&worker.store, &from, &ticket, reply).await {
        Ok(true) => {}
        Ok(false) => {
            from.tell(&ToApp::Error { code: "unknown_ticket", message: "this app has no such write", id: None })
        }
        Err(error) => return tracing::error!("an app's reply could not be stored: {error}"),
    }
    from.tell(&ToApp::Ack { ticket: &ticket });
}

/// Says whether the ticket is that of a write of this app.
async fn settle(store: &Store, from: &Connection, ticket: &str, reply: Reply) -> Result<bool> {
    let Ok(sent) = serde_json::from_str::<Dispatched>(ticket) else { return Ok(false) };
    let found = persist!(PATIENCE, store.sent_write(&sent.idempotency_key))?;
    let Some((snapshot, call)) = found.filter(|(_, call)| call.id == sent.call) else { return Ok(false) };
    let tool = call.admitted_tool(&snapshot.catalog).filter(|tool| tool.app.as_ref() == Some(&from.hello.app));
    let (Some(tool), task) = (tool, &snapshot.task) else { return Ok(false) };
    if let Some(reply) =
        LateReply::new(sent, tool::app::judge(reply, task, &call, &tool.result, &Secrets::of(&task.tenant)))
    {
        persist!(PATIENCE, store.offer_late_reply(task.id, None, &reply))?;
    }
    Ok(true)
}
