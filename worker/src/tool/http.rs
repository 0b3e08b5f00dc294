//! Tools that are ordinary HTTP endpoints.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use leasehold_base::fault::{Fault, FaultKind};
use leasehold_definitions::{
    http::HttpTool,
    shaping::{AsFile, Shaping},
    tool::Callback,
};
use leasehold_engine::{
    model::{
        attempt::{Attempt, CallbackTicket},
        call::Call,
        protocol::CallStatus,
    },
    policy::gate::CallScope,
};
use leasehold_outbound::{
    body::{self, Body},
    http,
    reply::Reply,
    secrets::Secrets,
};
use reqwest::{Request, Response, header::HeaderMap};
use serde_json::{Value, json};

use super::{
    answer::{Answer, Usual},
    http_body::{self, unbuildable},
    interface::{Invocation, Transport},
};
use crate::{files::NotKept, work_item::WorkItem};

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
    let method = planned.method.to_string().parse().map_err(|_| unbuildable("not a method"))?;
    let (request, mut headers) = match (Request::new(method, planned.url), planned.body) {
        (request, Some(body)) => http_body::add(item, request, body).await?,
        (request, None) => (request, Vec::new()),
    };
    headers.extend(planned.headers);
    headers.extend(secrets.fill(&transport.headers, &scope).await?);
    if let Some(callback) = &tool.callback {
        headers.push(("leasehold-callback".into(), callback_url(item, call, callback, secrets).await?));
    }
    headers.extend(identity(item, call));
    headers.extend(call.idempotency_key().map(|key| ("idempotency-key".into(), key.into())));
    let signed = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
    headers.extend(item.signature(secrets, tool.signing_secret.as_ref(), &call.id.to_string(), signed).await?);
    let shaping = tool.result.for_whole_reply();

    let answer = {
        item.check_lease()?;
        let deadline = http::Deadline::after(tool.timeout);
        let response = deadline.bound(item.worker.http.send(request, headers)).await?;
        let (status, retry_after) =
            (response.status().as_u16(), http::retry_after(response.headers(), item.snapshot.now()));
        let reads_headers = tool.result.rules().next().is_some() || !tool.result.headers.is_empty();
        let mut headers = if reads_headers { by_name(response.headers()) } else { BTreeMap::new() };
        let (reply, body) = read(item, call, response, &shaping, deadline).await?;
        let mut response = json!({"status": status, "headers": headers});
        body.into_iter().for_each(|body| response["body"] = body);
        headers.retain(|name, _| tool.result.headers.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
        let (usual, code) = usual(status, call.is_write());
        let usual = if status == 202 && tool.callback.is_some() { Usual::Accepted } else { usual };
        Answer { usual, code, label: format!("HTTP {status}"), reply, response, headers, text: None, retry_after }
    };
    Ok(answer.judge(call.is_write(), &shaping, &scope, secrets))
}

/// Also gives the body as the tool's rules read it. They read none of a file.
async fn read(
    item: &WorkItem,
    call: &Call,
    response: Response,
    shaping: &Shaping,
    deadline: http::Deadline,
) -> Result<(Reply, Option<Value>), Fault> {
    let is_file = shaping.file == Some(AsFile::Always) || (Body::is_binary(&response) && !shaping.hides_fields());
    if !is_file || !response.status().is_success() || item.snapshot.catalog.keeps_format_1 {
        let room = |bytes| item.make_room_for(if shaping.file.is_some() { bytes } else { 0 });
        return deadline.bound(Reply::read(Body::of(response)?, shaping, room)).await;
    }
    let (media_type, name, bytes) = body::as_file(response);
    let keep = async { Ok(item.keep_file((name.as_ref().unwrap_or(&call.tool), &media_type), bytes).await) };
    let result = match deadline.bound(keep).await.unwrap_or_else(|late| Err(NotKept::BrokeOff(late))) {
        Ok(file) => json!(file),
        Err(why) => json!({"truncated": true, "not_kept": why.excuse(call.is_write())?}),
    };
    Ok((Reply::Whole(result), None))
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
