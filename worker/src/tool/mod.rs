//! Carries out calls, over HTTP, MCP or an app's connection. Reads and writes take the same path; the engine decides what an outcome means.

mod answer;
pub(crate) mod app;
mod http;
mod interface;
mod keep;
mod lookup;
mod mcp;
mod memory;
mod reply;

use leasehold_base::{fault::Fault, id::CallId};
use leasehold_definitions::tool::Tool;
use leasehold_engine::model::attempt::{Attempt, Finding};

use self::interface::{Invocation, Transport};
use crate::work_item::WorkItem;

fn transport_of(tool: &Tool) -> Option<&dyn Transport> {
    match (&tool.http, &tool.mcp) {
        (Some(http), _) => Some(http),
        (None, Some(mcp)) => Some(mcp),
        (None, None) if tool.is_memory => Some(&memory::Remember),
        (None, None) => tool.app.as_ref().map(|_| &app::AppTool as _),
    }
}

pub(crate) async fn attempt(item: &WorkItem, id: CallId) -> Attempt {
    let ((call, tool), mut secrets) = (item.call(id), item.secrets());
    let attempted = match transport_of(tool) {
        Some(transport) => transport.attempt(Invocation { item, call, tool, secrets: &mut secrets }).await,
        None => Err(Fault::permanent("no_transport", "the tool has no `app`, `http` or `mcp`")),
    };
    attempted.unwrap_or_else(|fault| Attempt::Faulted(secrets.redact_fault(fault)))
}

pub(crate) async fn look_up(item: &WorkItem, id: CallId) -> Finding {
    let ((call, tool), mut secrets) = (item.call(id), item.secrets());
    let Some(lookup) = &tool.lookup else { return Finding::Nothing("the tool has no lookup".into()) };
    let found = lookup::look_up(lookup, Invocation { item, call, tool, secrets: &mut secrets }).await;
    found.unwrap_or_else(|fault| match secrets.redact_fault(fault) {
        fault if fault.failure.retryable => Finding::Unanswered(fault),
        fault => Finding::Nothing(format!("the lookup failed: {fault}")),
    })
}
