//! An HTTP client that sends each request once, to the address given, and says whether it may have arrived.

use std::{error::Error, time::Duration};

use leasehold_domain::{
    fault::Fault,
    time::{Span, Time},
};
use reqwest::{
    Request, Response,
    header::{HeaderMap, HeaderName, HeaderValue},
};

/// Shorter than any common server keeps an idle connection. One that the server closes just as a write is sent on it
/// would leave that write uncertain.
const IDLE_CONNECTION: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Client(pub reqwest::Client);

impl Client {
    pub fn new() -> reqwest::Result<Self> {
        let builder = reqwest::Client::builder()
            .user_agent(concat!("leasehold/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .pool_idle_timeout(IDLE_CONNECTION)
            .connect_timeout(CONNECT_TIMEOUT);
        builder.build().map(Self)
    }

    /// `headers` are all that the request has. A later one replaces an earlier one of the same name.
    pub async fn send(&self, mut request: Request, headers: Vec<(String, String)>) -> Result<Response, Fault> {
        *request.headers_mut() = header_map(headers)?;
        self.0.execute(request).await.map_err(broken)
    }
}

pub fn header_map(headers: Vec<(String, String)>) -> Result<HeaderMap, Fault> {
    // With room for those that the client adds.
    let mut map = HeaderMap::with_capacity(headers.len() + 4);
    for (name, value) in headers {
        let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) = header.ok_or_else(|| {
            Fault::permanent("invalid_header", format!("the value of {name} is not fit for a header"))
        })?;
        map.insert(name, value);
    }
    Ok(map)
}

/// Only a connection that was never made proves that nothing was sent.
pub fn broken(error: reqwest::Error) -> Fault {
    let place = error.url().map(|url| url.authority().to_owned()).unwrap_or_else(|| "the server".into());
    let (never_connected, error) = (error.is_connect(), error.without_url());
    let cause =
        std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last().map(ToString::to_string);
    let cause = cause.unwrap_or_default();
    match never_connected {
        true => Fault::not_sent("unreachable", format!("cannot connect to {place}: {cause}")),
        false => Fault::uncertain("connection_broken", format!("the connection to {place} broke: {cause}")),
    }
}

pub async fn within<T>(limit: Span, request: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    let timed_out = |_| Err(Fault::uncertain("timeout", format!("no complete reply within {limit}")));
    tokio::time::timeout(limit.get(), request).await.unwrap_or_else(timed_out)
}

/// Stops reading once there are more than `max_bytes`, which the length of what is returned then shows.
pub async fn read_up_to(response: &mut Response, max_bytes: usize) -> Result<Vec<u8>, Fault> {
    let mut body = Vec::new();
    while body.len() <= max_bytes
        && let Some(chunk) = response.chunk().await.map_err(broken)?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The fault that a status stands for, if a later try may work.
pub fn passing_fault(status: u16, said: &str, retry_after: Option<Span>) -> Option<Fault> {
    let message = format!("HTTP {status} {said}");
    let fault = match status {
        429 => Fault::not_sent("rate_limited", message.trim_end()),
        408 | 500.. => Fault::uncertain("server_error", message.trim_end()),
        _ => return None,
    };
    Some(fault.retry_after(retry_after))
}

pub fn retry_after(headers: &HeaderMap, now: Time) -> Option<Span> {
    let text = |name| headers.get(name)?.to_str().ok();
    let millis = text("retry-after-ms")
        .and_then(|millis| Duration::try_from_secs_f64(millis.parse::<f64>().ok()? / 1000.0).ok());
    millis.map(Span::from).or_else(|| parse_retry_after(text("retry-after")?, now))
}

/// Seconds, or an HTTP date.
pub fn parse_retry_after(value: &str, now: Time) -> Option<Span> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok().map(Span::from),
        Err(_) => chrono::DateTime::parse_from_rfc2822(value).ok().map(|date| Span::between(now, date.to_utc())),
    }
}
