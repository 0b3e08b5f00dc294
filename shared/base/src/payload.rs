//! Users' JSON, kept as the text that is stored. A parsed value takes many times the memory, and most are only passed on.

use std::{
    fmt,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, value::RawValue};

use crate::json;

/// An input, an output, arguments, a result or a log entry. Clones share the text.
///
/// What comes from outside is first read as a [`Value`] and checked, so the text is always compact and has no repeated
/// key. Its `Serialize` and `Deserialize` are the one way into a row and out of it.
#[derive(Clone, Default)]
pub struct Payload(Option<Arc<Text>>);

struct Text {
    raw: Box<RawValue>,
    /// Of its canonical form.
    hash: OnceLock<u64>,
}

impl Payload {
    pub const NULL: Self = Self(None);

    pub fn of(value: &impl Serialize) -> Self {
        Self::from_raw(serde_json::value::to_raw_value(value).expect("maps have text keys"))
    }

    fn from_raw(raw: Box<RawValue>) -> Self {
        Self((raw.get() != "null").then(|| Text { raw, hash: OnceLock::new() }.into()))
    }

    pub fn text(&self) -> &str {
        self.0.as_deref().map_or("null", |text| text.raw.get())
    }

    /// However the two are spelled. Each is parsed once, however many others it is compared with.
    pub fn means_same_as(&self, other: &Self) -> bool {
        let canonical = |payload: &Self| json::canonical(&payload.parse());
        let hash = |payload: &Self| {
            let hash = || BuildHasherDefault::<DefaultHasher>::new().hash_one(canonical(payload));
            payload.0.as_ref().map(|text| *text.hash.get_or_init(hash))
        };
        self == other || (hash(self) == hash(other) && canonical(self) == canonical(other))
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Gives nothing if the payload has another shape.
    pub fn read<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        serde_json::from_str(self.text()).ok()
    }

    pub fn parse(&self) -> Value {
        self.read().unwrap_or_default()
    }

    /// For a rule's variable, which most rules do not read.
    pub fn lazy(&self) -> LazyValue {
        LazyValue { payload: self.clone(), value: OnceLock::new() }
    }

    /// The payload itself if it is small enough, else a marked excerpt that takes about as many bytes as JSON.
    pub fn cut(&self, max_bytes: usize) -> Self {
        if self.text().len() <= max_bytes {
            return self.clone();
        }
        let string = self.read::<String>();
        let (text, mut room) = (string.as_deref().unwrap_or(self.text()), max_bytes);
        let overflows = |(_, c): &(usize, char)| {
            let escaped = match c {
                '"' | '\\' | '\n' | '\r' | '\t' => 2,
                ..' ' => 6,
                _ => c.len_utf8(),
            };
            room.checked_sub(escaped).map(|left| room = left).is_none()
        };
        Self::of(&json::cut(text, text.char_indices().find(overflows).map_or(text.len(), |(end, _)| end)))
    }

    /// For a field of a tagged enum. Serde reads those into a buffer first, which keeps no raw text.
    pub fn from_buffer<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Value::deserialize(from).map(Self::from)
    }
}

impl From<Value> for Payload {
    fn from(value: Value) -> Self {
        Self::of(&value)
    }
}

/// By text. [`Payload::means_same_as`] says whether two mean the same.
impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.as_ref().map(|text| &text.raw).serialize(to)
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(from)?.map_or(Self::NULL, Self::from_raw))
    }
}

/// A payload that is parsed when it is first read.
pub struct LazyValue {
    payload: Payload,
    value: OnceLock<Value>,
}

impl LazyValue {
    pub fn get(&self) -> &Value {
        self.value.get_or_init(|| self.payload.parse())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_is_stored_as_the_text_of_its_value_and_read_back_unchanged() {
        for text in ["null", r#"{"z":1.10,"a":[123456789012345678901234567890,"\u0000é"]}"#, r#""null""#] {
            let payload = Payload::from(json::parse(text.as_bytes()).unwrap());
            let stored = json::encode(&[&payload]);
            assert_eq!(stored, format!("[{text}]"));
            let [read]: [Payload; 1] = serde_json::from_str(&stored).unwrap();
            assert_eq!((read.parse().to_string(), read.is_null()), (text.into(), text == "null"));
            assert_eq!(json::digest(&read), json::digest(&payload.parse()));
        }
    }

    #[test]
    fn a_clone_shares_the_text() {
        let payload = Payload::of(&"x".repeat(100));
        assert!(std::ptr::eq(payload.text(), payload.clone().text()));
        assert!(std::ptr::eq(payload.text(), payload.cut(102).text()));
        assert_eq!(payload.cut(2).parse(), "xx… [cut]");
    }
}
