//! Tools that an app serves over its connection. A reply means what it would over HTTP.

use futures::future::BoxFuture;
use leasehold_base::{fault::Fault, json};
use leasehold_definitions::shaping::Shaping;
use leasehold_engine::{
    model::{
        attempt::{Attempt, Dispatched},
        call::Call,
        task::Task,
    },
    policy::gate::CallScope,
};
use leasehold_outbound::{http::within, secrets::Secrets};
use serde_json::json;

use leasehold_outbound::reply::Reply;

use super::{
    answer::Answer,
    http::usual,
    interface::{Invocation, Transport},
};
use crate::{
    apps::{
        connection::Purpose,
        messages::{self, CallRequest, ToApp},
    },
    work_item::WorkItem,
};

pub(super) struct AppTool;

impl Transport for AppTool {
    fn attempt<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Attempt, Fault>> {
        Box::pin(attempt(invocation))
    }
}

async fn attempt(Invocation { item, call, tool, secrets }: Invocation<'_>) -> Result<Attempt, Fault> {
    let ticket = Dispatched::of(call).map(|sent| json::encode(&sent));
    let request = |id| ToApp::Call(CallRequest { ticket: ticket.as_deref(), ..request(item, call, id) });
    item.check_lease()?;
    let reply =
        within(tool.timeout, item.app_slot()?.ask(ticket.as_deref().map_or(Purpose::Read, Purpose::Write), request))
            .await?;
    Ok(judge(reply, &item.snapshot.task, call, &tool.result.for_whole_reply(), secrets))
}

pub(super) async fn look_up(item: &WorkItem, call: &Call) -> Result<messages::Reply, Fault> {
    item.app_slot()?.ask(Purpose::Read, |id| ToApp::Lookup(request(item, call, id))).await
}

fn request<'a>(item: &'a WorkItem, call: &'a Call, id: u64) -> CallRequest<'a> {
    let task = &item.snapshot.task;
    CallRequest {
        id,
        tool: &call.tool,
        arguments: &call.arguments,
        tenant: &task.tenant,
        user: &task.owner,
        task_id: task.id,
        call_id: call.id,
        traceparent: item.traceparent(),
        shadow: task.spec.shadow,
        idempotency_key: call.idempotency_key(),
        ticket: None,
    }
}

pub(crate) fn judge(reply: messages::Reply, task: &Task, call: &Call, shaping: &Shaping, secrets: &Secrets) -> Attempt {
    let messages::Reply { status, body, retry_after } = reply;
    let (reply, mut response) = (Reply::from_bytes(&body, shaping), json!({"status": status, "headers": {}}));
    Reply::for_rules(&body, shaping).into_iter().for_each(|body| response["body"] = body);
    let ((usual, code), label) = (usual(status, call.is_write()), format!("status {status}"));
    let answer = Answer { usual, code, label, reply, response, headers: Default::default(), text: None, retry_after };
    answer.judge(call.is_write(), shaping, &CallScope::new(task, call).variables(), secrets)
}
