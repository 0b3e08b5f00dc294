//! A planner in the user's own code: one POST for each step.

use leasehold_domain::{
    definition::agent::Endpoint,
    fault::Fault,
    json,
    protocol::{Decision, MAX_ACTION_BYTES, MAX_LOG_BYTES, MAX_STATE_BYTES, Request},
};
use leasehold_outbound::{body::Body, http, secrets::Secrets};
use reqwest::Method;

use super::own_headers;
use crate::errand::Errand;

const MAX_REPLY_BYTES: usize = MAX_LOG_BYTES + MAX_STATE_BYTES + MAX_ACTION_BYTES;

pub(super) async fn decide(
    errand: &Errand,
    endpoint: &Endpoint,
    step: &Request<'_>,
    secrets: &mut Secrets,
) -> Result<Decision, Fault> {
    let body = json::encode(step);
    let mut headers = own_headers(&endpoint.headers, &step.task, secrets).await?;
    headers.extend(errand.identity());
    if let signing_secret @ Some(_) = errand.agent().planner.signing_secret.as_ref() {
        headers.extend(
            errand
                .signature(secrets, signing_secret, &format!("{}_{}", step.task.id, step.step), body.as_bytes())
                .await?,
        );
    }
    let mut request = reqwest::Request::new(Method::POST, endpoint.url.0.clone());
    *request.body_mut() = Some(body.into());

    let response = errand.worker.http.send(request, headers).await?;
    let (status, retry_after) = (response.status(), http::retry_after(response.headers(), errand.snapshot.now()));
    let reply = Body::of(response)?.read_up_to(if status.is_success() { MAX_REPLY_BYTES } else { 8 << 10 }).await?;
    if !status.is_success() {
        let mut said = String::from_utf8_lossy(&reply).into_owned();
        secrets.redact(&mut said);
        let said = json::cut(&said, 500);
        let passing = http::passing_fault(status.as_u16(), &said, retry_after);
        return Err(
            passing.unwrap_or_else(|| Fault::permanent("planner_refused", format!("HTTP {} {said}", status.as_u16())))
        );
    }
    if reply.len() > MAX_REPLY_BYTES {
        return Err(Fault::permanent("too_large", format!("the reply is over {MAX_REPLY_BYTES} bytes")));
    }
    Decision::parse(&reply)
        .map_err(|error| Fault::uncertain("invalid_reply", format!("the reply is not a decision: {error}")))
}
