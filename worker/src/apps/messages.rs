//! The lines of the app protocol, which `docs/app-protocol.md` describes.

use leasehold_base::{
    id::{CallId, Name, Tag, TaskId, Tenant, UserName},
    json,
    payload::Payload,
    time::Span,
};
use leasehold_engine::model::protocol::StepRequest;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

/// It holds the largest decision.
pub(crate) const MAX_LINE_BYTES: usize = 18 << 20;
pub(crate) const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_SLOTS: usize = 10_000;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ToApp<'a> {
    Welcome {
        connection: Uuid,
    },
    Plan {
        id: u64,
        request: &'a StepRequest<'a>,
        traceparent: String,
    },
    Call(CallRequest<'a>),
    Lookup(CallRequest<'a>),
    Cancel {
        id: u64,
    },
    Ack {
        ticket: &'a str,
    },
    Ping,
    Leaving,
    Error {
        code: &'a str,
        message: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
    },
}

#[derive(Serialize)]
pub(crate) struct CallRequest<'a> {
    pub id: u64,
    pub tool: &'a str,
    pub arguments: &'a Payload,
    pub tenant: &'a Tenant,
    pub user: &'a UserName,
    pub task_id: TaskId,
    pub call_id: CallId,
    pub traceparent: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<&'a str>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Hello {
    pub app: Name,
    pub build: Option<Tag>,
    #[serde(default = "default_slots")]
    pub slots: usize,
    pub name: Option<Tag>,
    pub replaces: Option<Uuid>,
}

fn default_slots() -> usize {
    128
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    /// JSON, as the app wrote it.
    pub body: Vec<u8>,
    pub retry_after: Option<Span>,
}

#[derive(Debug)]
pub(crate) enum FromApp {
    Hello(Hello),
    Reply {
        id: Option<u64>,
        ticket: Option<String>,
        reply: Reply,
    },
    Text {
        id: u64,
        text: String,
    },
    Drain,
    /// A `pong`, or a type that a later release added.
    Other,
}

/// A line that is refused, with the request that it was meant for.
#[derive(Debug)]
pub(crate) struct BadLine {
    pub code: &'static str,
    pub message: String,
    pub id: Option<u64>,
    pub ticket: Option<String>,
}

/// Only `type` has to be right for the line to be read this far.
#[derive(Deserialize)]
struct Envelope<'a> {
    r#type: Option<String>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    body: Option<&'a RawValue>,
    retry_after: Option<&'a RawValue>,
    ticket: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
}

fn read<T: serde::de::DeserializeOwned>(field: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

impl FromApp {
    pub fn parse(line: &str) -> Result<Self, BadLine> {
        let parsed = serde_json::from_str::<Envelope>(line).map_err(|error| json::plain_words(&error.to_string()));
        let (id, ticket) = parsed.as_ref().map_or((None, None), |it| (read(it.id), read::<String>(it.ticket)));
        let bad = |code, message: String| BadLine { code, message, id, ticket: ticket.clone() };
        if line.len() > MAX_LINE_BYTES {
            return Err(bad(
                "too_large",
                format!("a line may have {MAX_LINE_BYTES} bytes, and this one has {}", line.len()),
            ));
        }
        let malformed = |message: &str| bad("malformed", message.into());
        let envelope = parsed.map_err(|why| malformed(&format!("the line is not a JSON object: {why}")))?;
        match envelope.r#type.as_deref().ok_or_else(|| malformed("the message has no `type`"))? {
            "hello" => match serde_json::from_str::<Hello>(line) {
                Ok(hello) if (1..=MAX_SLOTS).contains(&hello.slots) => Ok(Self::Hello(hello)),
                Ok(_) => Err(malformed(&format!("`slots` is from 1 to {MAX_SLOTS}"))),
                Err(error) => Err(malformed(&json::plain_words(&error.to_string()))),
            },
            "reply" if id.is_none() && ticket.is_none() => Err(malformed("a reply needs an `id` or a `ticket`")),
            "reply" => {
                let status = read(envelope.status).filter(|status| (200..600).contains(status));
                let wait = read(envelope.retry_after).and_then(|it| std::time::Duration::try_from_secs_f64(it).ok());
                let reply = Reply {
                    status: status.ok_or_else(|| malformed("a reply needs a `status` from 200 to 599"))?,
                    body: envelope.body.map(|body| body.get().into()).unwrap_or_default(),
                    retry_after: wait.map(Span::from),
                };
                Ok(Self::Reply { id, ticket, reply })
            }
            "text" => match id
                .zip(envelope.text.and_then(|text| serde_json::from_str(&json::repair(text.get().as_bytes())).ok()))
            {
                Some((id, text)) => Ok(Self::Text { id, text }),
                None => Err(BadLine { id: None, ..malformed("`text` needs an `id` and a `text`") }),
            },
            "drain" => Ok(Self::Drain),
            _ => Ok(Self::Other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_names_its_fault_and_the_request_that_it_was_for() {
        let too_large =
            format!(r#"{{"type": "reply", "status": 200, "body": "{}", "id": 9}}"#, "x".repeat(MAX_LINE_BYTES));
        for (line, code, id, words) in [
            ("{", "malformed", None, "not a JSON object"),
            ("{}", "malformed", None, "`type`"),
            (r#"{"type": "reply", "id": 7, "status": "ok"}"#, "malformed", Some(7), "`status`"),
            (r#"{"type": "reply", "id": "7", "status": 200}"#, "malformed", None, "`id`"),
            (r#"{"type": "hello", "app": "a", "slots": 0}"#, "malformed", None, "`slots`"),
            (&too_large, "too_large", Some(9), "bytes"),
        ] {
            let bad = FromApp::parse(line).unwrap_err();
            assert_eq!((bad.code, bad.id, bad.message.contains(words)), (code, id, true), "{}", bad.message);
        }
        assert!(matches!(FromApp::parse(r#"{"type": "newer", "id": {}}"#), Ok(FromApp::Other)));
    }
}
