//! Slack's Web API, and the signature of the requests that Slack makes.

use hmac::{Hmac, KeyInit, Mac};
use leasehold_base::{fault::Fault, json, time::Time};
use leasehold_definitions::channel::Slack;
use serde_json::Value;
use sha2::Sha256;

use crate::{
    body::Body,
    http::{self, Client},
    secrets::Secrets,
};

/// Slack's own advice. An older request may be a recording.
const MAX_AGE_SECS: u64 = 300;

/// Slack reports most errors with the status 200.
pub async fn call(
    (http, secrets): (&Client, &mut Secrets),
    slack: &Slack,
    (method, fields): (&str, &Value),
    now: Time,
) -> Result<Value, Fault> {
    let base = slack.base_url.as_ref().map_or("https://slack.com/api", |base| base.0.as_str().trim_end_matches('/'));
    let url =
        format!("{base}/{method}").parse().map_err(|_| Fault::permanent("invalid_url", "`base_url` takes no path"))?;
    let mut request = reqwest::Request::new(reqwest::Method::POST, url);
    *request.body_mut() = Some(fields.to_string().into());
    let token = format!("Bearer {}", secrets.reveal(&slack.token).await?.trim_start_matches("Bearer "));
    let headers =
        vec![("authorization".into(), token), ("content-type".into(), "application/json; charset=utf-8".into())];

    let response = http.send(request, headers).await?;
    let (status, retry_after) = (response.status().as_u16(), http::retry_after(response.headers(), now));
    let reply = json::parse(&Body::of(response)?.read_up_to(1 << 20).await?).unwrap_or_default();
    match reply["error"].as_str() {
        _ if reply["ok"] == true => Ok(reply),
        Some(error) => Err(Fault::uncertain(error, format!("Slack said `{error}`")).retry_after(retry_after)),
        None => Err(Fault::uncertain("refused", format!("HTTP {status}")).retry_after(retry_after)),
    }
}

/// `timestamp` and `signature` are the headers `X-Slack-Request-Timestamp` and `X-Slack-Signature`.
pub fn is_signed(secret: &str, (timestamp, signature): (&str, &str), body: &[u8], now: Time) -> bool {
    let is_recent = timestamp.parse::<i64>().is_ok_and(|sent| sent.abs_diff(now.timestamp()) <= MAX_AGE_SECS);
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("a key of any length will do");
    let mac = mac.chain_update(format!("v0:{timestamp}:")).chain_update(body);
    let stated = signature.strip_prefix("v0=").and_then(|digits| hex::decode(digits).ok());
    is_recent && stated.is_some_and(|stated| mac.verify_slice(&stated).is_ok())
}
