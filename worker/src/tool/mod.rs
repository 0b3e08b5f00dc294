//! Carries out calls, over HTTP or MCP. Reads and writes take the same path; the engine decides what an outcome means.

mod answer;
mod http;
mod keep;
pub(crate) mod mcp;
mod reply;

use leasehold_domain::{
    attempt::{Attempt, Finding},
    fault::Fault,
    id::CallId,
};

use crate::errand::Errand;

pub(crate) async fn attempt(errand: &Errand, id: CallId) -> Attempt {
    let ((call, tool), mut secrets) = (errand.call(id), errand.secrets());
    let attempted = match (&tool.http, &tool.mcp) {
        (Some(transport), _) => http::call(errand, call, tool, transport, &mut secrets).await,
        (None, Some(transport)) => mcp::call(errand, call, tool, transport, &mut secrets).await,
        (None, None) => Err(Fault::permanent("no_transport", "the tool has neither `http` nor `mcp`")),
    };
    attempted.unwrap_or_else(|fault| Attempt::Faulted(secrets.redact_fault(fault)))
}

pub(crate) async fn look_up(errand: &Errand, id: CallId) -> Finding {
    let ((call, tool), mut secrets) = (errand.call(id), errand.secrets());
    let Some(lookup) = &tool.lookup else { return Finding::Nothing("the tool has no lookup".into()) };
    let found = http::look_up(errand, call, tool, lookup, &mut secrets).await;
    found.unwrap_or_else(|fault| {
        Finding::Nothing(format!("the lookup failed: {}", secrets.redact_fault(fault).failure.message))
    })
}
