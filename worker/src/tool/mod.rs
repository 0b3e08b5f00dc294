//! Carries out calls, over HTTP, MCP or an app's connection. Reads and writes take the same path; the engine decides what an outcome means.

mod answer;
pub(crate) mod app;
mod http;
mod http_body;
mod interface;
mod large;
mod lookup;
mod mcp;
mod memory;
mod read_file;

use leasehold_base::{
    fault::{Fault, FaultKind},
    id::CallId,
};
use leasehold_definitions::tool::{BuiltIn, Tool};
use leasehold_engine::model::attempt::{Attempt, Finding};

use self::interface::{Invocation, Transport};
use crate::work_item::WorkItem;

fn transport_of(tool: &Tool) -> Option<&dyn Transport> {
    match (&tool.http, &tool.mcp) {
        (Some(http), _) => Some(http),
        (None, Some(mcp)) => Some(mcp),
        (None, None) => match tool.built_in {
            Some(BuiltIn::Remember) => Some(&memory::Remember),
            Some(BuiltIn::ReadFile) => Some(&read_file::ReadFile),
            None => tool.app.as_ref().map(|_| &app::AppTool as _),
        },
    }
}

pub(crate) async fn attempt(item: &WorkItem, id: CallId) -> Attempt {
    let ((call, tool), mut secrets) = (item.call(id), item.secrets());
    let Some(transport) = transport_of(tool) else {
        return Attempt::Faulted(Fault::permanent("no_transport", "the tool has no `app`, `http` or `mcp`"));
    };
    let mut attempted = transport.attempt(Invocation { item, call, tool, secrets: &mut secrets }).await;
    let is_unauthorized = match &attempted {
        Ok(attempt) => matches!(attempt, Attempt::Unauthorized(_)),
        Err(fault) => fault.is_unauthorized() && fault.kind == FaultKind::NotSent,
    };
    if is_unauthorized && secrets.renew_tokens() {
        attempted = transport.attempt(Invocation { item, call, tool, secrets: &mut secrets }).await;
    }
    if let (Ok(attempt), Some(_)) = (&attempted, tool.result.file) {
        attempted = Box::pin(large::set_aside(item, (call, tool), attempt.clone())).await;
    }
    attempted.unwrap_or_else(|fault| Attempt::Faulted(secrets.redact_fault(fault)))
}

pub(crate) async fn look_up(item: &WorkItem, id: CallId) -> Finding {
    let ((call, tool), mut secrets) = (item.call(id), item.secrets());
    let Some(lookup) = &tool.lookup else { return Finding::Nothing("the tool has no lookup".into()) };
    let mut found = lookup::look_up(lookup, Invocation { item, call, tool, secrets: &mut secrets }).await;
    if found.as_ref().is_err_and(Fault::is_unauthorized) && secrets.renew_tokens() {
        found = lookup::look_up(lookup, Invocation { item, call, tool, secrets: &mut secrets }).await;
    }
    found.unwrap_or_else(|fault| match secrets.redact_fault(fault) {
        fault if fault.failure.retryable => Finding::Unanswered(fault),
        fault => Finding::Nothing(format!("the lookup failed: {fault}")),
    })
}
