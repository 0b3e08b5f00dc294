//! Posts one event to a webhook.

use leasehold_base::{effort, fault::Fault, json};
use leasehold_definitions::{
    web_url::WebUrl,
    webhook::{Webhook, WebhookUrl},
};
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
    signing,
};
use leasehold_store::DeliveryAttempt;

pub(super) async fn post(
    http: &Client,
    webhook: &Webhook,
    due: &DeliveryAttempt,
    secrets: &mut Secrets,
) -> Result<(), Fault> {
    match send(http, webhook, due, secrets).await {
        Err(fault) if fault.is_unauthorized() && secrets.renew_tokens() => send(http, webhook, due, secrets).await,
        sent => sent,
    }
}

async fn send(http: &Client, webhook: &Webhook, due: &DeliveryAttempt, secrets: &mut Secrets) -> Result<(), Fault> {
    let (id, (media_type, body)) = (due.delivery.event_id.to_string(), body(webhook, &due.delivery.cloud_event)?);
    let mut headers = vec![("content-type".into(), media_type.into()), ("webhook-id".into(), id.clone())];
    let tenant = serde_json::Value::from(&*due.delivery.about.tenant);
    headers.extend(secrets.fill(&webhook.headers, &[("tenant", (&tenant).into())]).await?);
    if let Some(secret) = &webhook.signing_secret {
        headers.extend(signing::sign(&secrets.reveal(secret).await?, &id, due.now, body.as_bytes())?);
    }
    let WebUrl(url) = match &webhook.url {
        WebhookUrl::Plain(url) => url.clone(),
        WebhookUrl::Secret(secret) => {
            secrets.reveal(secret).await?.try_into().map_err(|why: String| Fault::permanent("invalid_secret", why))?
        }
    };
    let mut request = reqwest::Request::new(reqwest::Method::POST, url);
    *request.body_mut() = Some(body.into());
    let response = http.send(request, headers).await?;
    if response.status().is_success() {
        return Ok(());
    }
    // The body is left out: the receiver serves all tenants, and the review is one tenant's to read.
    let status = response.status().as_u16();
    let fault = Fault::uncertain("refused", format!("HTTP {status}")).with_status(status);
    Err(fault.retry_after(http::retry_after(response.headers(), due.now)))
}

/// With its media type.
fn body(webhook: &Webhook, event: &str) -> Result<(&'static str, String), Fault> {
    let Some(template) = &webhook.body else { return Ok(("application/cloudevents+json", event.into())) };
    let render = |event: serde_json::Value| effort::as_one_step(|| template.render(&[("event", (&event).into())]));
    let body = json::parse(event.as_bytes()).and_then(render);
    Ok((
        "application/json",
        body.map_err(|why| Fault::permanent("invalid_rule", format!("`body`: {why}")))?.to_string(),
    ))
}
