//! Posts requests to an MCP server. The library's own client drops the HTTP status of an error, and only that status
//! shows that a request was turned away before any tool ran.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream::BoxStream};
use leasehold_base::{fault::Fault, json, time::Time};
use leasehold_definitions::shaping::Shaping;
use leasehold_outbound::{
    body::Body,
    http::{self, Client},
};
use reqwest::{
    Method, Request,
    header::{HeaderName, HeaderValue},
};
use rmcp::{
    model::{ClientJsonRpcMessage, ErrorCode, RequestId, ServerJsonRpcMessage},
    transport::streamable_http_client::{StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse},
};
use sse_stream::{Sse, SseStream};

const SESSION_HEADER: &str = "mcp-session-id";

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<reqwest::Error>;

/// Why a request got no answer. It travels through the library as the source of an I/O error.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unanswered {
    #[error("the MCP server does not know the session")]
    StaleSession,
    #[error("the MCP server refused the credentials")]
    Unauthorized { status: u16 },
    #[error("the reply is over {MAX_MESSAGE_BYTES} bytes")]
    TooLarge,
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Unanswered {
    pub fn inside(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        match error.downcast_ref()? {
            Error::Io(error) => error.get_ref()?.downcast_ref().cloned(),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct McpClient(pub Client);

impl McpClient {
    async fn request(
        &self,
        url: &str,
        (id, message): (&RequestId, String),
        session: Option<Arc<str>>,
        own: Headers,
    ) -> Result<StreamableHttpPostResponse, Unanswered> {
        let url = url.parse().map_err(|_| Fault::permanent("invalid_request", "not a URL"))?;
        let mut request = Request::new(Method::POST, url);
        *request.body_mut() = Some(message.into());
        let ours = [("accept", "text/event-stream, application/json"), ("content-type", "application/json")];
        let ours = ours.into_iter().chain(session.as_deref().map(|session| (SESSION_HEADER, session)));
        let own = own.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        let response =
            self.0.send(request, own.chain(ours.map(|(name, value)| (name.into(), value.into()))).collect()).await?;

        let (status, now) = (response.status().as_u16(), Time::from(std::time::SystemTime::now()));
        let passing = http::passing_fault(status, "", http::retry_after(response.headers(), now));
        let new_session = response.headers().get(SESSION_HEADER).and_then(|it| Some(it.to_str().ok()?.to_owned()));
        match (status, passing) {
            (401 | 403, _) => return Err(Unanswered::Unauthorized { status }),
            (_, Some(fault)) => return Err(fault.into()),
            (202 | 204, _) => return Ok(StreamableHttpPostResponse::Accepted),
            _ => {}
        }
        let mut body = Body::of(response)?;
        if status < 300 && body.is_event_stream() {
            // With room for the notices of progress that come before the result.
            let events = SseStream::from_bytes_stream(body.stream(2 * MAX_MESSAGE_BYTES));
            return Ok(StreamableHttpPostResponse::Sse(events.boxed(), new_session));
        }
        let bytes = body.read_up_to(MAX_MESSAGE_BYTES).await?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(Unanswered::TooLarge);
        }
        let text = json::repair(&bytes);
        if session.is_some() && refuses_session(status, &text) {
            return Err(Unanswered::StaleSession);
        }
        match serde_json::from_str(&text) {
            // An error without the request's id would answer nobody, and the call would wait for its timeout.
            Ok(ServerJsonRpcMessage::Error(error)) => Ok(StreamableHttpPostResponse::Json(
                ServerJsonRpcMessage::error(error.error, Some(id.clone())),
                new_session,
            )),
            Ok(message) if status < 300 => Ok(StreamableHttpPostResponse::Json(message, new_session)),
            _ => {
                Err(Fault::uncertain("invalid_reply", format!("the MCP server answered HTTP {status} with no message"))
                    .into())
            }
        }
    }
}

/// The protocol asks for 404, and many servers answer 400 and say why. A tool's own failure may have either status.
fn refuses_session(status: u16, body: &str) -> bool {
    let code = json::parse(body.as_bytes()).ok().and_then(|body| body["error"]["code"].as_i64());
    let body = body.to_lowercase();
    let says_so = body.contains("session") || body.contains("not initialized");
    code != Some(ErrorCode::INTERNAL_ERROR.0.into())
        && matches!((status, says_so, code), (400 | 404, true, _) | (404, _, None))
}

impl StreamableHttpClient for McpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let ClientJsonRpcMessage::Request(request) = &message else {
            return self.0.plain.post_message(url, message, session, token, headers).await;
        };
        let answered = self.request(&url, (&request.id, json::encode(&message)), session, headers).await;
        answered.map_err(|why| Error::Io(std::io::Error::other(why)))
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.0.plain.delete_session(url, session, token, headers).await
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, sse_stream::Error>>, Error> {
        self.0
            .plain
            .get_stream_with_max_sse_event_size(url, session, last_event, token, headers, MAX_MESSAGE_BYTES)
            .await
    }
}

/// A message is parsed whole, and carries its result twice: as text and as structure.
pub(crate) const MAX_MESSAGE_BYTES: usize = 2 * Shaping::MAX_BYTES + (1 << 20);

#[cfg(test)]
mod tests {
    use super::refuses_session;

    #[test]
    fn only_a_refusal_of_the_session_counts_as_one() {
        let error = |code: i32, message: &str| format!(r#"{{"error": {{"code": {code}, "message": "{message}"}}}}"#);
        for (status, body, expected) in [
            (404, String::new(), true),
            (404, error(-32001, "Session not found"), true),
            (400, error(-32000, "Bad Request: Server not initialized"), true),
            (400, "Bad Request: No valid session ID provided".into(), true),
            (400, String::new(), false),
            (400, error(-32603, "the bank's session timed out"), false),
            (404, error(-32000, "no such order"), false),
            (424, "session".into(), false),
        ] {
            assert_eq!(refuses_session(status, &body), expected, "{status} {body}");
        }
    }
}
