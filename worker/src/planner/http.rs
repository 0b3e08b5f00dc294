//! A planner in the user's own code: one POST for each step.

use futures::future::BoxFuture;
use leasehold_base::{fault::Fault, json};
use leasehold_definitions::agent::Endpoint;
use leasehold_engine::model::protocol::{Decision, MAX_ACTION_BYTES, MAX_LOG_BYTES, MAX_STATE_BYTES, Request};
use leasehold_outbound::{body::Body, http, secrets::Secrets};
use reqwest::Method;

use super::interface::{Planner, Question, own_headers};
use crate::work_item::WorkItem;

const MAX_REPLY_BYTES: usize = MAX_LOG_BYTES + MAX_STATE_BYTES + MAX_ACTION_BYTES;

pub(super) struct HttpPlanner<'a>(pub &'a Endpoint);

impl Planner for HttpPlanner<'_> {
    fn decide<'a>(&'a self, question: Question<'a>) -> BoxFuture<'a, Result<Decision, Fault>> {
        Box::pin(ask(self.0, question))
    }
}

/// Leaves out the part of the log that the planner said it has. With a 409 it says that it no longer does.
async fn ask(
    endpoint: &Endpoint,
    Question { item, request, history, secrets }: Question<'_>,
) -> Result<Decision, Fault> {
    let log_start = history.log_from().min(request.log.len());
    if log_start > 0 {
        let shorter = Box::new(Request { log: request.log[log_start..].into(), log_start, ..request.clone() });
        match Box::pin(post(endpoint, item, &shorter, secrets)).await {
            Err(fault) if fault.status == Some(409) => {}
            answered => return answered,
        }
    }
    post(endpoint, item, request, secrets).await
}

async fn post(
    endpoint: &Endpoint,
    item: &WorkItem,
    step: &Request<'_>,
    secrets: &mut Secrets,
) -> Result<Decision, Fault> {
    let body = json::encode(step);
    let mut headers = own_headers(&endpoint.headers, &step.task, secrets).await?;
    headers.extend(item.identity());
    if let signing_secret @ Some(_) = item.agent().planner.signing_secret.as_ref() {
        headers.extend(
            item.signature(secrets, signing_secret, &format!("{}_{}", step.task.id, step.step), body.as_bytes())
                .await?,
        );
    }
    let mut request = reqwest::Request::new(Method::POST, endpoint.url.0.clone());
    *request.body_mut() = Some(body.into());

    let response = item.worker.http.send(request, headers).await?;
    let (status, retry_after) = (response.status(), http::retry_after(response.headers(), item.snapshot.now()));
    let reply = Body::of(response)?.read_up_to(if status.is_success() { MAX_REPLY_BYTES } else { 8 << 10 }).await?;
    if !status.is_success() {
        let mut said = String::from_utf8_lossy(&reply).into_owned();
        secrets.redact(&mut said);
        let said = json::cut(&said, 500);
        let passing = http::passing_fault(status.as_u16(), &said, retry_after);
        let refused = || Fault::permanent("planner_refused", format!("HTTP {} {said}", status.as_u16()));
        return Err(Fault { status: Some(status.as_u16()), ..passing.unwrap_or_else(refused) });
    }
    if reply.len() > MAX_REPLY_BYTES {
        return Err(Fault::permanent("too_large", format!("the reply is over {MAX_REPLY_BYTES} bytes")));
    }
    item.make_room_for(reply.len()).await;
    Decision::parse(&reply)
        .map_err(|error| Fault::uncertain("invalid_reply", format!("the reply is not a decision: {error}")))
}
