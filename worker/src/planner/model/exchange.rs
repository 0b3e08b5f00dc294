//! One request to a model: sends it, reads the reply whether streamed or not, and says what an error means.

use futures::{StreamExt, TryStreamExt};
use leasehold_domain::{
    definition::model::{Model, ModelApi},
    fault::Fault,
    json,
    protocol::{MAX_LOG_BYTES, Request},
    time::Span,
};
use leasehold_outbound::{http, secrets::Secrets};
use reqwest::{Method, Response, Url, header::CONTENT_TYPE};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::wire::{self, Reply, Stop, Streamed, Wire};
use crate::{errand::Errand, planner::own_headers};

/// A stream spends some hundred bytes on each token.
const MAX_STREAM_BYTES: usize = 4 * MAX_LOG_BYTES;
/// These come with a 429, but waiting does not mend them.
const OUT_OF_MONEY: &[&str] =
    &["insufficient_quota", "credit_balance_exhausted", "usage_limit_exceeded", "spend_limit"];
/// Only OpenAI has a code for it. The rest are the words of Anthropic, vLLM and llama.cpp.
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "prompt is too long",
    "context length",
    "context size",
    "context window",
    "context limit",
];

pub(super) enum Refused {
    TooLong,
    /// Signed reasoning no longer matches what comes before it.
    StaleReasoning(Fault),
    /// Encrypted reasoning was asked of a model that has none.
    NoReasoning(Fault),
    Fault(Fault),
}

impl From<Fault> for Refused {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// With the time that a streamed reply took to begin.
pub(super) async fn post(
    errand: &Errand,
    model: &Model,
    step: &Request<'_>,
    body: String,
    secrets: &mut Secrets,
) -> Result<(Reply, Option<Span>), Refused> {
    let wire = wire::of(model.api);
    let api_key = match &model.api_key {
        Some(secret) => Some(secrets.reveal(secret).await?),
        None => None,
    };
    let headers = [wire.headers(api_key), own_headers(&model.headers, &step.task, secrets).await?].concat();
    let mut request = reqwest::Request::new(Method::POST, url(model, wire));
    *request.body_mut() = Some(body.into());

    let (asked_at, mut began_at) = (Instant::now(), None);
    let mut response = errand.worker.http.send(request, headers).await?;
    let (status, retry_after) = (response.status(), http::retry_after(response.headers(), errand.snapshot.now()));
    let is_stream =
        response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    let (body, failed) = if status.is_success() && is_stream {
        read_stream(response, wire, model.idle_timeout, &mut began_at).await?
    } else {
        let bytes = http::read_up_to(&mut response, if status.is_success() { MAX_LOG_BYTES } else { 64 << 10 }).await?;
        let body = json::parse(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let failed = !status.is_success() || !body["error"].is_null();
        (body, failed)
    };
    if failed {
        let mut body = body;
        secrets.redact_value(&mut body);
        return Err(classify(status.as_u16(), &body, retry_after));
    }
    let mut reply = wire
        .read(body)
        .ok_or_else(|| Fault::uncertain("incomplete_reply", "the model's reply ended before it was whole"))?;
    // Not every server owns up to having cut a reply.
    if reply.stop == Stop::Complete
        && reply.tokens.zip(wire::max_output_tokens(model)).is_some_and(|(tokens, max)| tokens.output >= max)
    {
        reply.stop = Stop::Cut;
    }
    Ok((reply, began_at.map(|at| (at - asked_at).into())))
}

fn url(model: &Model, wire: &dyn Wire) -> Url {
    let (provider, path) = wire.address();
    let mut url = model.base_url.clone().map_or_else(|| provider.parse().expect("a valid URL"), |base| base.0);
    let base = url.path().trim_end_matches('/').to_owned();
    // Anthropic's own clients take a base URL without the version.
    let version = if model.api == ModelApi::Anthropic && !base.ends_with("/v1") { "/v1" } else { "" };
    url.set_path(&format!("{base}{version}/{path}"));
    url
}

/// The reply as put together so far, or the event that reported an error and `true`.
async fn read_stream(
    response: Response,
    wire: &dyn Wire,
    idle: Span,
    began_at: &mut Option<Instant>,
) -> Result<(Value, bool), Fault> {
    let mut bytes = 0;
    let bounded = response.bytes_stream().map_err(std::io::Error::other).and_then(move |chunk| {
        bytes += chunk.len();
        std::future::ready(if bytes <= MAX_STREAM_BYTES {
            Ok(chunk)
        } else {
            Err(std::io::Error::other("the reply is too large"))
        })
    });
    let mut events = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(bounded));
    let (mut reply, mut deadline) = (Value::Null, Instant::now() + idle.get());
    let stalled = |_| Fault::uncertain("timeout", format!("the model's reply made no progress for {idle}"));
    while let Some(event) = timeout_at(deadline, events.next()).await.map_err(stalled)? {
        let event = event
            .map_err(|error| Fault::uncertain("connection_broken", format!("the model's reply broke off: {error}")))?;
        let data = match event.data.as_deref().map(str::trim) {
            None | Some("") => continue,
            Some("[DONE]") => break,
            Some(data) => json::parse(data.as_bytes()),
        };
        let data =
            data.map_err(|error| Fault::uncertain("invalid_reply", format!("a streamed event is not JSON: {error}")))?;
        match wire.absorb(&mut reply, &data) {
            Streamed::Progress => {
                began_at.get_or_insert_with(Instant::now);
                deadline = Instant::now() + idle.get();
            }
            Streamed::Ping => {}
            Streamed::Done => break,
            Streamed::Error => return Ok((data, true)),
        }
    }
    Ok((reply, false))
}

fn classify(status: u16, body: &Value, retry_after: Option<Span>) -> Refused {
    let error = [&body["error"], &body["response"]["error"], &body[0]["error"]]
        .into_iter()
        .find(|error| !error.is_null())
        .unwrap_or(body);
    let whole = json::text(error).to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| whole.contains(word));
    let said = json::cut(&json::text(error.get("message").unwrap_or(error)), 500).into_owned();
    let message = format!("HTTP {status} {said}");
    match status {
        _ if mentions(OUT_OF_MONEY) => Fault::permanent("provider_quota", message).into(),
        413 => Refused::TooLong,
        200 | 400 | 422 if mentions(TOO_LONG) => Refused::TooLong,
        400 if mentions(&["encrypted content is not supported"]) => {
            Refused::NoReasoning(Fault::permanent("provider_refused", message))
        }
        400 if mentions(&["signature", "thinking"]) => {
            Refused::StaleReasoning(Fault::permanent("provider_refused", message))
        }
        200..=299 | 409 => Fault::uncertain("provider_error", said).retry_after(retry_after).into(),
        401 | 403 => Fault::permanent("provider_auth", message).into(),
        _ => http::passing_fault(status, &said, retry_after)
            .unwrap_or_else(|| Fault::permanent("provider_refused", message))
            .into(),
    }
}
