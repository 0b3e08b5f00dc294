//! An HTTP client that delivers each request at most once, to the address given, and says whether it may have arrived.

use std::{error::Error, io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{Stream, StreamExt};
use leasehold_base::{
    fault::Fault,
    time::{Span, Time},
};
use reqwest::{
    Request, Response,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use crate::pools::{Permit, Pools};

#[derive(Clone)]
pub struct Client {
    /// For requests without TLS, which never use HTTP/2, and for those that are few and safe to repeat.
    pub plain: reqwest::Client,
    pools: Arc<Pools>,
}

impl Client {
    pub fn new() -> io::Result<Self> {
        let pools = Pools::new().map_err(io::Error::other)?;
        Ok(Self { plain: pools.build().map_err(io::Error::other)?, pools: pools.into() })
    }

    /// `headers` are all that the request has. A later one replaces an earlier one of the same name.
    pub async fn send(&self, mut request: Request, headers: Vec<(String, String)>) -> Result<Response, Fault> {
        *request.headers_mut() = header_map(headers)?;
        let permit = (request.url().scheme() == "https").then(|| self.pools.acquire()).transpose();
        let permit = permit.map_err(|error| Fault::not_sent("unreachable", explain(error)))?;
        let mut response = permit.as_deref().unwrap_or(&self.plain).execute(request).await.map_err(unanswered)?;
        if let Some(permit) = permit {
            response.extensions_mut().insert(permit);
        }
        Ok(response)
    }
}

/// The bytes of a reply. Its request counts as under way until they are dropped.
pub(crate) fn chunks(mut response: Response) -> impl Stream<Item = Result<Bytes, Fault>> {
    let permit = response.extensions_mut().remove::<Permit>();
    response.bytes_stream().map(move |chunk| {
        let _kept = &permit;
        chunk.map_err(broken)
    })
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

fn unanswered(error: reqwest::Error) -> Fault {
    if error.is_connect() || causes(&error).filter_map(|cause| cause.downcast_ref()).any(never_left) {
        Fault::not_sent("unreachable", format!("cannot connect to {}", explain(error)))
    } else if causes(&error).filter_map(|cause| cause.downcast_ref()).any(is_unprocessed) {
        Fault::not_sent("unreachable", format!("the request was not taken by {}", explain(error)))
    } else {
        broken(error)
    }
}

/// The request was never given a connection, or its new one closed before taking it. Only the error's text tells of
/// the second case, so if that text changes, such a write errs toward an unknown outcome.
fn never_left(error: &hyper_util::client::legacy::Error) -> bool {
    error.connect_info().is_none() || error.to_string() == "client error (Canceled)"
}

/// The server refused the stream, or said that it would close the connection before it (RFC 9113, section 8.7).
fn is_unprocessed(error: &h2::Error) -> bool {
    let promise = if error.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
    error.is_remote() && error.reason() == Some(promise)
}

fn broken(error: reqwest::Error) -> Fault {
    Fault::uncertain("connection_broken", format!("the connection broke to {}", explain(error)))
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |error| (*error).source())
}

/// The server and the root cause. The rest of the URL may hold arguments.
fn explain(error: reqwest::Error) -> String {
    let place = error.url().map_or("the server".into(), |url| url.authority().to_owned());
    format!("{place}: {}", causes(&error.without_url()).last().map(ToString::to_string).unwrap_or_default())
}

pub async fn within<T>(limit: Span, request: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
    Deadline::after(limit).bound(request).await
}

/// One limit for the parts of an exchange.
#[derive(Clone, Copy)]
pub struct Deadline {
    limit: Span,
    began: tokio::time::Instant,
}

impl Deadline {
    pub fn after(limit: Span) -> Self {
        Self { limit, began: tokio::time::Instant::now() }
    }

    pub async fn bound<T>(self, part: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        let timed_out = |_| Err(Fault::uncertain("timeout", format!("no complete reply within {}", self.limit)));
        tokio::time::timeout(self.limit.get().saturating_sub(self.began.elapsed()), part)
            .await
            .unwrap_or_else(timed_out)
    }
}

/// The fault that a status stands for, if a later try may work.
pub fn passing_fault(status: u16, said: &str, retry_after: Option<Span>) -> Option<Fault> {
    let message = format!("HTTP {status} {said}");
    let fault = match status {
        429 => Fault::not_sent("rate_limited", message.trim_end()),
        408 | 500.. => Fault::uncertain("server_error", message.trim_end()),
        _ => return None,
    };
    Some(Fault { status: Some(status), ..fault.retry_after(retry_after) })
}

pub fn retry_after(headers: &HeaderMap, now: Time) -> Option<Span> {
    let text = |name| headers.get(name)?.to_str().ok();
    let millis = text("retry-after-ms")
        .and_then(|millis| Duration::try_from_secs_f64(millis.parse::<f64>().ok()? / 1000.0).ok());
    millis.map(Span::from).or_else(|| parse_retry_after(text("retry-after")?, now))
}

/// Seconds, or an HTTP date.
fn parse_retry_after(value: &str, now: Time) -> Option<Span> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok().map(Span::from),
        Err(_) => chrono::DateTime::parse_from_rfc2822(value).ok().map(|date| Span::between(now, date.to_utc())),
    }
}

#[cfg(test)]
mod tests {
    use hyper_util::{
        client::legacy,
        rt::{TokioExecutor, TokioIo},
    };
    use tokio::net::{TcpListener, TcpStream};

    use super::*;

    /// The error of a request to a server that hangs up, either before the request is written or once it arrives.
    async fn hung_up(at_once: bool) -> legacy::Error {
        let connect = tower::service_fn(move |_| {
            Box::pin(async move {
                let listener = TcpListener::bind("127.0.0.1:0").await?;
                let (client, (server, _)) =
                    (TcpStream::connect(listener.local_addr()?).await?, listener.accept().await?);
                if at_once {
                    drop(server);
                    client.readable().await?;
                } else {
                    tokio::spawn(async move { server.peek(&mut [0]).await });
                }
                io::Result::Ok(TokioIo::new(client))
            })
        });
        let client = legacy::Client::builder(TokioExecutor::new()).build::<_, String>(connect);
        client.get("http://tool/".parse().unwrap()).await.unwrap_err()
    }

    #[tokio::test]
    async fn a_request_never_left_if_its_connection_closed_before_it_was_written() {
        assert_eq!([never_left(&hung_up(true).await), never_left(&hung_up(false).await)], [true, false]);
    }
}
