//! Asks the other system whether a write with an unknown outcome happened.

use leasehold_base::{fault::Fault, time::Span};
use leasehold_definitions::{http::Lookup, shaping::Shaping};
use leasehold_engine::{model::attempt::Finding, policy::gate::CallScope};
use leasehold_outbound::{
    body::Body,
    http,
    reply::{MAX_RULE_BYTES, Reply, gist},
};
use reqwest::{Method, Request};
use serde_json::{Value, json};

use super::{app, http::identity, http_body::unbuildable, interface::Invocation};

use crate::work_item::WorkItem;

async fn get(
    item: &WorkItem,
    request: Request,
    headers: Vec<(String, String)>,
    shaping: &Shaping,
) -> Result<(u16, Option<Span>, Reply), Fault> {
    let response = item.worker.http.send(request, headers).await?;
    let (status, retry_after) =
        (response.status().as_u16(), http::retry_after(response.headers(), item.snapshot.now()));
    Ok((status, retry_after, Reply::read(Body::of(response)?, shaping, async |_| ()).await?.0))
}

pub(super) async fn look_up(
    lookup: &Lookup,
    Invocation { item, call, tool, secrets }: Invocation<'_>,
) -> Result<Finding, Fault> {
    let scope = CallScope::new(&item.snapshot.task, call);
    let scope = scope.variables();
    // The rules may read fields that the receipt does not keep.
    let unshaped = Shaping { max_bytes: tool.result.max_bytes.max(MAX_RULE_BYTES), ..Shaping::default() };
    let (status, retry_after, reply) = match &lookup.url {
        None => {
            let reply = http::within(tool.timeout, app::look_up(item, call)).await?;
            (reply.status, reply.retry_after, Reply::from_bytes(&reply.body, &unshaped))
        }
        Some(url) => {
            let url = url.fill(&scope).map_err(unbuildable)?;
            let own =
                tool.http.as_ref().filter(|own| own.url.fill(&scope).is_ok_and(|own| own.origin() == url.origin()));
            let mut headers = Vec::new();
            for settings in own.map(|own| &own.headers).into_iter().chain([&lookup.headers]) {
                headers.extend(secrets.fill(settings, &scope).await?);
            }
            headers.extend(identity(item, call));
            headers.extend(item.signature(secrets, tool.signing_secret.as_ref(), &call.id.to_string(), b"").await?);
            http::within(tool.timeout, get(item, Request::new(Method::GET, url), headers, &unshaped)).await?
        }
    };
    let Reply::Whole(body) = reply else {
        return Ok(Finding::Nothing(format!("HTTP {status} with a reply that is too large")));
    };
    let shape = |value: &Value| Reply::from_value(value, &tool.result).into_stored(&tool.result, secrets);
    // `keep` and `mask` name fields of the receipt, so they cannot hide anything in a body that only holds one.
    let whole = if lookup.result.is_some() && tool.result.hides_fields() { Value::Null } else { shape(&body) };
    let response = json!({"status": status, "body": body});
    let scope = [scope, vec![("response", (&response).into())]].concat();
    let found = lookup.found.holds(&scope);
    if status == 401 && found != Ok(true) {
        return Err(Fault::permanent("http_401", format!("HTTP 401 {}", gist(&whole)).trim_end()).with_status(status));
    }
    if let Some(fault) = http::passing_fault(status, &gist(&whole), retry_after).filter(|_| found != Ok(true)) {
        return Err(fault);
    }
    Ok(match found {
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
