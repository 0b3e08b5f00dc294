//! Keeps a write's reply when its lease or its app's connection has ended, until the database takes it.

use std::{sync::Arc, time::Duration};

use leasehold_base::fault::Fault;
use leasehold_engine::model::attempt::{Attempt, Dispatched, LateReply};
use leasehold_outbound::secrets::Secrets;
use leasehold_store::{Lease, Result, Store};

use crate::{
    apps::{
        connection::{Connection, Slot},
        messages::{Reply, ToApp},
    },
    retry::retry,
    tool,
    work_item::WorkResult,
    worker::Worker,
};

/// Half of how long a reply is kept through an outage, as `retry!` doubles it.
const PATIENCE: Duration = Duration::from_secs(12 * 3600);

/// What is kept of a write until its result has been committed.
pub(crate) struct SentWrite {
    pub dispatched: Dispatched,
    pub app_slot: Option<Slot>,
}

impl SentWrite {
    /// The result is in the database.
    pub fn acknowledge(&self) {
        self.app_slot.iter().for_each(Slot::acknowledge);
    }
}

/// All in one commit, since that may end the lease. Only this worker knows that the `unsent` writes never left.
pub(crate) async fn offer(store: &Store, lease: &Lease, ended: Vec<(SentWrite, WorkResult)>, unsent: Vec<Dispatched>) {
    let answered = ended.iter().filter_map(|(write, result)| match result {
        WorkResult::Attempted(_, attempt) => LateReply::new(write.dispatched.clone(), attempt.clone()),
        _ => None,
    });
    let attempt = Attempt::Faulted(Fault::not_sent("lease_lost", "the lease ran out before sending"));
    let replies: Vec<_> =
        answered.chain(unsent.into_iter().map(|to| LateReply { to, attempt: attempt.clone() })).collect();
    if !replies.is_empty() {
        let task = lease.snapshot().task.id;
        if let Err(error) = retry!(PATIENCE, store.offer_late_replies(task, Some(lease.epoch()), &replies)) {
            return tracing::error!("a write keeps its unknown outcome, though this worker knew it: {error}");
        }
        tracing::info!("offered a write's reply after its lease had ended");
    }
    ended.iter().for_each(|(write, _)| write.acknowledge());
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
    let found = retry!(PATIENCE, store.sent_write(&sent.idempotency_key))?;
    let Some((snapshot, call)) = found.filter(|(_, call)| call.id == sent.call) else { return Ok(false) };
    let tool = call.admitted_tool(&snapshot.catalog).filter(|tool| tool.app.as_ref() == Some(&from.hello.app));
    let (Some(tool), task) = (tool, &snapshot.task) else { return Ok(false) };
    if let Some(reply) =
        LateReply::new(sent, tool::app::judge(reply, task, &call, &tool.result, &Secrets::of(&task.tenant)))
    {
        retry!(PATIENCE, store.offer_late_replies(task.id, None, std::slice::from_ref(&reply)))?;
    }
    Ok(true)
}
