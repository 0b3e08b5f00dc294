//! Reads a tool's reply within its cap, and shapes it before anything is stored.

mod keep;

use std::io::{self, Read};

use leasehold_base::{fault::Fault, json};
use leasehold_definitions::shaping::Shaping;
use serde_json::{Value, json};
use tokio_util::{
    io::{StreamReader, SyncIoBridge},
    sync::CancellationToken,
};

use crate::{body::Body, secrets::Secrets};

/// Read beyond the cap, so that a secret which straddles the cut is still recognised.
const SLACK_BYTES: usize = 8 << 10;

/// The most of a reply that a rule reads, unless `max_bytes` is more.
pub const MAX_RULE_BYTES: usize = 1 << 20;

pub enum Reply {
    /// With `keep` applied, but not yet `mask`.
    Whole(Value),
    /// The start of one that is too large.
    Excerpt(String),
    /// It has fields to hide, but could not be taken apart.
    Withheld,
}

impl Reply {
    /// Also gives the body as the tool's rules read it, if it has any and the body is not too large for them.
    /// `make_room` is told how many bytes are about to be parsed.
    pub async fn read<F: Future<Output = ()>>(
        mut body: Body,
        shaping: &Shaping,
        make_room: impl FnOnce(usize) -> F,
    ) -> Result<(Self, Option<Value>), Fault> {
        if let Some(kind) = body.media_type.as_ref().map(|kind| kind.essence_str()).filter(|_| body.is_binary) {
            return Ok((Self::from_text(&format!("[{kind}, which is not text and is left out]"), shaping), None));
        }
        let start = body.read_up_to((shaping.max_bytes + SLACK_BYTES).max(rule_bytes(shaping).unwrap_or(0))).await?;
        make_room(start.len()).await;
        let unshaped = Self::for_rules(&start, shaping);
        Ok((Self::read_rest(start, body, shaping).await?, unshaped))
    }

    pub fn for_rules(bytes: &[u8], shaping: &Shaping) -> Option<Value> {
        let unshaped = Self::from_bytes(bytes, &Shaping { max_bytes: rule_bytes(shaping)?, ..Shaping::default() });
        if let Self::Whole(value) = unshaped { Some(value) } else { None }
    }

    async fn read_rest(start: Vec<u8>, body: Body, shaping: &Shaping) -> Result<Self, Fault> {
        let Some(paths) = shaping.keep.clone().filter(|_| start.len() > shaping.max_bytes + SLACK_BYTES) else {
            return Ok(Self::from_bytes(&start, shaping));
        };
        // The parser blocks, so it gets a thread. The guard ends its input if this future is dropped at a timeout.
        let abandoned = CancellationToken::new();
        let _guard = abandoned.clone().drop_guard();
        let rest = futures::StreamExt::take_until(body.stream(usize::MAX), abandoned.cancelled_owned());
        let reader =
            io::BufReader::new(io::Cursor::new(start).chain(SyncIoBridge::new(StreamReader::new(Box::pin(rest)))));
        let max_bytes = shaping.max_bytes;
        match tokio::task::spawn_blocking(move || keep::pick(reader, &paths, max_bytes)).await {
            Ok(Ok(picked)) => Ok(picked.map_or(Self::Withheld, Self::Whole)),
            _ => Err(Fault::uncertain("connection_broken", "the reply broke off")),
        }
    }

    pub fn from_value(value: &Value, shaping: &Shaping) -> Self {
        match value {
            Value::String(text) => Self::from_text(text, shaping),
            other => Self::from_bytes(other.to_string().as_bytes(), shaping),
        }
    }

    pub fn from_bytes(bytes: &[u8], shaping: &Shaping) -> Self {
        if bytes.trim_ascii().is_empty() {
            return Self::Whole(Value::Null);
        }
        let parsed = match &shaping.keep {
            Some(paths) => {
                let text = json::repair(bytes);
                keep::pick(text.trim_start_matches('\u{feff}').as_bytes(), paths, shaping.max_bytes).ok().flatten()
            }
            None => (bytes.len() <= shaping.max_bytes).then(|| json::parse(bytes).ok()).flatten(),
        };
        parsed.map_or_else(|| Self::from_text(&String::from_utf8_lossy(bytes), shaping), Self::Whole)
    }

    fn from_text(text: &str, shaping: &Shaping) -> Self {
        match () {
            () if shaping.hides_fields() => Self::Withheld,
            () if text.len() <= shaping.max_bytes => Self::Whole(text.into()),
            () => Self::Excerpt(text[..text.floor_char_boundary(shaping.max_bytes + SLACK_BYTES)].into()),
        }
    }

    pub fn check(&self, shaping: &Shaping) -> Result<(), String> {
        match (&shaping.schema, self) {
            (None, _) => Ok(()),
            (Some(schema), Self::Whole(value)) => schema.check_privately(value),
            (Some(_), _) => Err(format!("it is not JSON of up to {} bytes", shaping.max_bytes)),
        }
    }

    pub fn into_stored(self, shaping: &Shaping, secrets: &Secrets) -> Value {
        match self {
            Self::Whole(mut value) => {
                shaping.apply_mask(&mut value);
                secrets.redact_value(&mut value);
                value
            }
            Self::Excerpt(mut text) => {
                secrets.redact(&mut text);
                json!({"truncated": true, "excerpt": json::cut(&text, shaping.max_bytes)})
            }
            Self::Withheld => {
                let why = format!(
                    "the reply is not JSON of up to {} bytes, so its hidden fields could not be removed",
                    shaping.max_bytes
                );
                json!({"truncated": true, "withheld": why})
            }
        }
    }
}

/// How much of a body the tool's rules read, if it has any.
fn rule_bytes(shaping: &Shaping) -> Option<usize> {
    shaping.rules().next().map(|_| shaping.max_bytes.max(MAX_RULE_BYTES))
}

/// A stored reply in a few words, for an error message.
pub fn gist(stored: &Value) -> String {
    if stored.is_null() { String::new() } else { json::cut(&json::text(stored), 500).into_owned() }
}
