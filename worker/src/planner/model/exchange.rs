//! One request to a model: sends it, and reads the reply whether streamed or not.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use leasehold_base::{fault::Fault, json, time::Span};
use leasehold_definitions::model::{Model, ModelApi, Tokens};
use leasehold_engine::model::protocol::{MAX_LOG_BYTES, Request};
use leasehold_outbound::{body::Body, http, secrets::Secrets};
use leasehold_store::VisibleFile;
use reqwest::{Method, Url};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::{deltas::DeltaSender, planner::interface::own_headers, work_item::WorkItem};
use leasehold_models::{
    attachments,
    errors::{self, Refused},
    formats, markup,
    wire::{self, Reply, Stop, Streamed, Wire},
};

/// A stream spends some hundred bytes on each token.
const MAX_STREAM_BYTES: usize = 4 * MAX_LOG_BYTES;

/// The tokens that a reply has reported so far. Unless it comes to be used, they count as wasted, however it ends.
struct Meter<'a> {
    item: &'a WorkItem,
    model: &'a Model,
    tokens: Option<Tokens>,
}

impl Meter<'_> {
    fn note(&mut self, usage: &Value) {
        self.tokens = formats::of(self.model.api).tokens(usage).or(self.tokens);
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.tokens.into_iter().for_each(|tokens| self.item.waste(wire::spent(self.model, tokens)));
    }
}

/// The body, with the base64 of each file streamed into its place, and its length.
pub(super) async fn with_files(
    item: &WorkItem,
    body: String,
    files: &[VisibleFile],
) -> Result<(reqwest::Body, u64), Fault> {
    if files.is_empty() {
        let length = body.len() as u64;
        return Ok((body.into(), length));
    }
    let (mut streams, mut length) = (Vec::new(), 0);
    for (text, id) in attachments::pieces(&body) {
        length += text.len() as u64;
        streams.push(stream::iter([Ok(Bytes::copy_from_slice(text.as_bytes()))]).boxed());
        if let Some(file) = files.iter().find(|file| Some(file.info.id) == id) {
            length += file.info.size.div_ceil(3) * 4;
            streams.push(item.bytes_of(file).await?.map_ok(|part| BASE64_STANDARD.encode(part).into()).boxed());
        }
    }
    Ok((reqwest::Body::wrap_stream(stream::iter(streams).flatten()), length))
}

/// With the time that a streamed reply took to begin.
pub(super) async fn post(
    item: &WorkItem,
    model: &Model,
    step: &Request<'_>,
    (body, length): (reqwest::Body, u64),
    is_streamed_to_user: bool,
    secrets: &mut Secrets,
) -> Result<(Reply, Option<Span>), Refused> {
    let wire = formats::of(model.api);
    let api_key = match &model.api_key {
        Some(secret) => Some(secrets.reveal(secret).await?),
        None => None,
    };
    let mut headers = [wire.headers(api_key), own_headers(&model.headers, &step.task, secrets).await?].concat();
    headers.push(("content-length".into(), length.to_string()));
    let mut request = reqwest::Request::new(Method::POST, url(model, wire));
    *request.body_mut() = Some(body);

    let (asked_at, mut began_at) = (Instant::now(), None);
    let response = item.worker.http.send(request, headers).await?;
    let (status, retry_after) = (response.status(), http::retry_after(response.headers(), item.snapshot.now()));
    let (mut response, mut meter) = (Body::of(response)?, Meter { item, model, tokens: None });
    let (body, failed) = if status.is_success() && response.is_event_stream() {
        let deltas =
            is_streamed_to_user.then(|| DeltaSender::new(item.worker.relay.clone(), &item.snapshot.task, false));
        read_stream(response, &mut meter, &mut began_at, deltas).await?
    } else {
        let bytes = response.read_up_to(if status.is_success() { MAX_LOG_BYTES } else { 64 << 10 }).await?;
        let body = json::parse(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        let failed = !status.is_success() || errors::inside(&body).is_some();
        (body, failed)
    };
    [&body["usage"], &body["response"]["usage"]].into_iter().for_each(|usage| meter.note(usage));
    if failed {
        let mut body = body;
        secrets.redact_value(&mut body);
        return Err(errors::classify(status.as_u16(), &body, retry_after));
    }
    let mut reply = wire.read(body).ok_or_else(|| errors::unfinished(None))?;
    // Not every server owns up to having cut a reply. Some count reasoning toward the limit, and some do not.
    let is_at_limit = |(output, max): (u64, u64)| output == max || output.saturating_sub(reply.reasoning_tokens) >= max;
    let output = reply.tokens.map(|tokens| tokens.output);
    if reply.stop == Stop::Complete && output.zip(wire::max_output_tokens(model)).is_some_and(is_at_limit) {
        reply.stop = Stop::Cut;
    }
    meter.tokens.take_if(|_| !matches!(reply.stop, Stop::Unfinished(_)));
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
    body: Body,
    meter: &mut Meter<'_>,
    began_at: &mut Option<Instant>,
    mut deltas: Option<DeltaSender>,
) -> Result<(Value, bool), Fault> {
    let (wire, idle) = (formats::of(meter.model.api), meter.model.idle_timeout);
    let mut events = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(body.stream(MAX_STREAM_BYTES)));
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
        let streamed = wire.absorb(&mut reply, &data);
        meter.note(&reply["usage"]);
        match streamed {
            Streamed::Progress => {
                began_at.get_or_insert_with(Instant::now);
                if let Some(deltas) = deltas.as_mut().filter(|deltas| !deltas.is_full()) {
                    deltas.show(markup::speakable(&wire.text(wire.message_so_far(&reply))));
                }
                deadline = Instant::now() + idle.get();
            }
            Streamed::Ping => {}
            Streamed::Done => break,
            Streamed::Error => return Ok((data, true)),
        }
    }
    Ok((reply, false))
}
