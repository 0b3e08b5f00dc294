//! Tools that are ordinary HTTP endpoints, and lookups of uncertain writes.

use std::collections::BTreeMap;

use leasehold_domain::{
    attempt::{Attempt, Finding},
    call::Call,
    definition::{
        http::{HttpTool, Lookup},
        shaping::Shaping,
        tool::Tool,
    },
    fault::{Fault, FaultKind},
    gate::CallScope,
    protocol::CallStatus,
};
use leasehold_outbound::{body::Body, http, secrets::Secrets};
use reqwest::{Method, Request, header::HeaderMap};
use serde_json::{Value, json};

use super::{
    answer::{Answer, Usual},
    reply::{MAX_RULE_BYTES, Reply, gist},
};
use crate::errand::Errand;

fn unbuildable(problem: String) -> Fault {
    Fault::permanent("invalid_request", problem)
}

fn identity(errand: &Errand, call: &Call) -> Vec<(String, String)> {
    let mut headers = errand.identity();
    headers.push(("leasehold-call".into(), call.id.to_string()));
    headers
}

pub(super) async fn call(
    errand: &Errand,
    call: &Call,
    tool: &Tool,
    transport: &HttpTool,
    secrets: &mut Secrets,
) -> Result<Attempt, Fault> {
    let scope = CallScope::new(&errand.snapshot.task, call);
    let scope = scope.variables();
    let planned = transport.request(call.is_write(), &scope).map_err(unbuildable)?;
    let method = planned.method.to_string().parse().map_err(|_| unbuildable("not a method".into()))?;
    let mut request = Request::new(method, planned.url);

    let mut headers: Vec<_> =
        planned.body.iter().map(|(media_type, _)| ("content-type".into(), (*media_type).into())).collect();
    headers.extend(secrets.fill(&transport.headers, &scope).await?);
    headers.extend(identity(errand, call));
    headers.extend(call.idempotency_key().map(|key| ("idempotency-key".into(), key.into())));
    let body = planned.body.map(|(_, body)| body);
    let signed = body.as_deref().unwrap_or_default().as_bytes();
    headers.extend(errand.signature(secrets, tool.signing_secret.as_ref(), &call.id.to_string(), signed).await?);
    *request.body_mut() = body.map(Into::into);

    let exchange = async {
        errand.check_lease()?;
        let response = errand.worker.http.send(request, headers).await?;
        let (status, retry_after) =
            (response.status().as_u16(), http::retry_after(response.headers(), errand.snapshot.now()));
        let reads_headers = tool.result.rules().next().is_some() || !tool.result.headers.is_empty();
        let mut headers = if reads_headers { by_name(response.headers()) } else { BTreeMap::new() };
        let (reply, body) = Reply::read(Body::of(response)?, &tool.result).await?;
        let mut response = json!({"status": status, "headers": headers});
        body.into_iter().for_each(|body| response["body"] = body);
        headers.retain(|name, _| tool.result.headers.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
        let (usual, code) = usual(status, call.is_write());
        Ok(Answer { usual, code, label: format!("HTTP {status}"), reply, response, headers, text: None, retry_after })
    };
    Ok(http::within(tool.timeout, exchange).await?.judge(call.is_write(), &tool.result, &scope, secrets))
}

/// What a status means, and its error's code.
fn usual(status: u16, is_write: bool) -> (Usual, String) {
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

pub(super) async fn look_up(
    errand: &Errand,
    call: &Call,
    tool: &Tool,
    lookup: &Lookup,
    secrets: &mut Secrets,
) -> Result<Finding, Fault> {
    let scope = CallScope::new(&errand.snapshot.task, call);
    let scope = scope.variables();
    let url = lookup.url.fill(&scope).map_err(unbuildable)?;
    let mut headers = Vec::new();
    if let Some(own) =
        tool.http.as_ref().filter(|own| own.url.fill(&scope).is_ok_and(|own| own.origin() == url.origin()))
    {
        headers.extend(secrets.fill(&own.headers, &scope).await?);
    }
    headers.extend(secrets.fill(&lookup.headers, &scope).await?);
    headers.extend(identity(errand, call));
    headers.extend(errand.signature(secrets, tool.signing_secret.as_ref(), &call.id.to_string(), b"").await?);

    // The rules may read fields that the receipt does not keep.
    let unshaped = Shaping { max_bytes: tool.result.max_bytes.max(MAX_RULE_BYTES), ..Shaping::default() };
    let exchange = async {
        let response = errand.worker.http.send(Request::new(Method::GET, url), headers).await?;
        Ok((response.status().as_u16(), Reply::read(Body::of(response)?, &unshaped).await?.0))
    };
    let (status, reply) = http::within(tool.timeout, exchange).await?;
    let Reply::Whole(body) = reply else {
        return Ok(Finding::Nothing(format!("HTTP {status} with a reply that is too large")));
    };
    let shape = |value: &Value| Reply::from_value(value, &tool.result).into_stored(&tool.result, secrets);
    // `keep` and `mask` name fields of the receipt, so they cannot hide anything in a body that only holds one.
    let whole = if lookup.result.is_some() && tool.result.hides_fields() { Value::Null } else { shape(&body) };
    let response = json!({"status": status, "body": body});
    let scope = [scope, vec![("response", &response)]].concat();
    Ok(match lookup.found.holds(&scope) {
        // The write is found even if its receipt cannot be picked out.
        Ok(true) => Finding::Found(
            lookup.result.as_ref().and_then(|rule| rule.evaluate(&scope).ok()).map_or(whole, |receipt| shape(&receipt)),
        ),
        Ok(false) => Finding::Nothing(format!("HTTP {status} {}", gist(&whole)).trim_end().into()),
        // The rule's own error may quote fields that are to be hidden.
        Err(_) => {
            Finding::Nothing(format!("HTTP {status}, on which `{}` could not be evaluated", lookup.found.source()))
        }
    })
}
