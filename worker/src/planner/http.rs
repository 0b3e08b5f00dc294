//! A planner behind a URL: one POST for each step.

use leasehold_base::{fault::Fault, json};
use leasehold_definitions::agent::Endpoint;
use leasehold_engine::model::protocol::StepRequest;
use leasehold_outbound::{body::Body, http, secrets::Secrets};
use reqwest::Method;

use super::{
    interface::own_headers,
    own_code::{Link, MAX_REPLY_BYTES},
};
use crate::{apps::messages::Reply, memory::SMALL_REPLY, work_item::WorkItem};

impl Link for &Endpoint {
    async fn exchange(&self, item: &WorkItem, whole: &StepRequest<'_>, secrets: &mut Secrets) -> Result<Reply, Fault> {
        let (step, body, secret) = (whole.request, json::encode(whole), item.agent().planner.signing_secret.as_ref());
        let mut headers = own_headers(&self.headers, &step.task, secrets).await?;
        headers.extend(item.identity());
        if secret.is_some() {
            headers.extend(
                item.signature(secrets, secret, &format!("{}_{}", step.task.id, step.step), body.as_bytes()).await?,
            );
        }
        let mut request = reqwest::Request::new(Method::POST, self.url.0.clone());
        *request.body_mut() = Some(body.into());

        let response = item.worker.http.send(request, headers).await?;
        let (status, retry_after) = (response.status(), http::retry_after(response.headers(), item.snapshot.now()));
        let (length, mut rest) = (response.content_length(), Body::of(response)?);
        let mut body = rest.read_up_to(SMALL_REPLY).await?;
        if status.is_success() && body.len() > SMALL_REPLY {
            item.keep_room(item.worker.memory.to_receive(length).await);
            body.extend(rest.read_up_to(MAX_REPLY_BYTES).await?);
        }
        Ok(Reply { status: status.as_u16(), body, retry_after })
    }
}
