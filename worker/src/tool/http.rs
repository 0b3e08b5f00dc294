//! Tools that are ordinary HTTP endpoints.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use leasehold_base::fault::{Fault, FaultKind};
use leasehold_definitions::{http::HttpTool, tool::Callback};
use leasehold_engine::{
    model::{
        attempt::{Attempt, CallbackTicket},
        call::Call,
        protocol::CallStatus,
    },
    policy::gate::CallScope,
};
use leasehold_outbound::{body::Body, http, reply::Reply, secrets::Secrets};
use reqwest::{Request, header::HeaderMap};
use serde_json::json;

use super::{
    answer::{Answer, Usual},
    interface::{Invocation, Transport},
};
use crate::work_item::WorkItem;

pub(super) fn unbuildable(problem: String) -> Fault {
    Fault::permanent("invalid_request", problem)
}

pub(super) fn identity(item: &WorkItem, call: &Call) -> Vec<(String, String)> {
    let mut headers = item.identity();
    headers.push(("leasehold-call".into(), call.id.to_string()));
    headers
}

impl Transport for HttpTool {
    fn attempt<'a>(&'a self, invocation: Invocation<'a>) -> BoxFuture<'a, Result<Attempt, Fault>> {
        Box::pin(attempt(self, invocation))
    }
}

async fn attempt(
    transport: &HttpTool,
    Invocation { item, call, tool, secrets }: Invocation<'_>,
) -> Result<Attempt, Fault> {
    let scope = CallScope::new(&item.snapshot.task, call);
    let scope = scope.variables();
    let planned = transport.request(call.is_write(), &scope).map_err(unbuildable)?;
    let method = planned.method.to_string().parse().map_err(|_| unbuildable("not a method".into()))?;
    let mut request = Request::new(method, planned.url);

    let mut headers: Vec<_> =
        planned.body.iter().map(|(media_type, _)| ("content-type".into(), (*media_type).into())).collect();
    headers.extend(planned.headers);
    headers.extend(secrets.fill(&transport.headers, &scope).await?);
    if let Some(callback) = &tool.callback {
        headers.push(("leasehold-callback".into(), callback_url(item, call, callback, secrets).await?));
    }
    headers.extend(identity(item, call));
    headers.extend(call.idempotency_key().map(|key| ("idempotency-key".into(), key.into())));
    let body = planned.body.map(|(_, body)| body);
    let signed = body.as_deref().unwrap_or_default().as_bytes();
    headers.extend(item.signature(secrets, tool.signing_secret.as_ref(), &call.id.to_string(), signed).await?);
    *request.body_mut() = body.map(Into::into);

    let exchange = async {
        item.check_lease()?;
        let response = item.worker.http.send(request, headers).await?;
        let (status, retry_after) =
            (response.status().as_u16(), http::retry_after(response.headers(), item.snapshot.now()));
        let reads_headers = tool.result.rules().next().is_some() || !tool.result.headers.is_empty();
        let mut headers = if reads_headers { by_name(response.headers()) } else { BTreeMap::new() };
        let (reply, body) = Reply::read(Body::of(response)?, &tool.result).await?;
        let mut response = json!({"status": status, "headers": headers});
        body.into_iter().for_each(|body| response["body"] = body);
        headers.retain(|name, _| tool.result.headers.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
        let (usual, code) = usual(status, call.is_write());
        let usual = if status == 202 && tool.callback.is_some() { Usual::Accepted } else { usual };
        Ok(Answer { usual, code, label: format!("HTTP {status}"), reply, response, headers, text: None, retry_after })
    };
    Ok(http::within(tool.timeout, exchange).await?.judge(call.is_write(), &tool.result, &scope, secrets))
}

/// Whoever has it can say what became of the call, so it is kept out of results like any secret.
async fn callback_url(item: &WorkItem, call: &Call, to: &Callback, secrets: &mut Secrets) -> Result<String, Fault> {
    let base = to.base_url.as_ref().map(|url| url.0.as_str()).or(item.snapshot.catalog.public_url.as_deref());
    let base = base.ok_or_else(|| Fault::not_sent("no_public_url", "no API has said yet where it can be reached"))?;
    let token = item.worker.store.callback_token(&CallbackTicket::of(item.snapshot.task.id, call)).await;
    let token = token.map_err(|error| Fault::not_sent("database_unavailable", error.to_string()))?;
    secrets.hide(&token);
    Ok(format!("{}/v1/callbacks/{token}", base.trim_end_matches('/')))
}

/// What a status means, and its error's code.
pub(super) fn usual(status: u16, is_write: bool) -> (Usual, String) {
    let code = || format!("http_{status}");
    match (status, http::passing_fault(status, "", None)) {
        (_, Some(fault)) => (Usual::Faulted(fault.kind), fault.failure.code),
        (207, _) => (Usual::Done(CallStatus::Partial), "tool_error".into()),
        (200..=299, _) => (Usual::Done(CallStatus::Succeeded), "tool_error".into()),
        // "See other" is also how a server says that it has done what was asked.
        (300..=399, _) if is_write => (Usual::Faulted(FaultKind::Uncertain), "redirected".into()),
        (401, _) => (Usual::Unauthorized, code()),
        _ => (Usual::Failed, code()),
    }
}

/// In lower case, with the values of a repeated header joined by commas.
fn by_name(headers: &HeaderMap) -> BTreeMap<String, String> {
    let joined = |name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        values.join(", ")
    };
    headers.keys().map(|name| (name.to_string(), joined(name))).collect()
}
