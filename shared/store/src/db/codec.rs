//! How values become the text of a column, and come back. Every JSON column goes through here.
//!
//! Once encryption is on, a column of payloads is stored as `OUTLINE~BASE64~DATA KEY~`. No JSON ends in `~`, so rows
//! from before stay readable beside those.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::Display,
    sync::{Arc, PoisonError, RwLock},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD as BASE64};
use leasehold_base::json;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    cipher::Key,
    column::Column,
    error::{Error, Result},
};

/// For JSON that holds no payload.
pub(crate) fn encode(value: &impl Serialize) -> String {
    json::encode(value)
}

pub(crate) fn decode<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(Error::corrupt)
}

pub(crate) fn parse<T: std::str::FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(Error::corrupt)
}

pub(crate) const DIGEST_KEY: i32 = 0;
/// No digest in the clear starts with it.
pub(crate) const KEYED: char = 'k';

#[derive(Default)]
pub(crate) struct DataKeys {
    pub all: BTreeMap<i32, Key>,
    /// None while encryption is off.
    pub current: Option<i32>,
}

#[derive(Default)]
pub(crate) struct Codec(RwLock<Arc<DataKeys>>);

impl Codec {
    fn keys(&self) -> Arc<DataKeys> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// A slow reader must not bring back what another has replaced.
    pub fn update(&self, keys: DataKeys) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if (keys.current, keys.all.len()) > (known.current, known.all.len()) {
            *known = keys.into();
        }
    }

    pub fn data_key(&self) -> Option<i32> {
        self.keys().current
    }

    /// It can be opened only for the same column and `owner`.
    pub fn seal(&self, column: &Column, owner: impl Display, value: &impl Serialize) -> String {
        self.seal_text(column, owner, json::encode(value))
    }

    /// `{}` says nothing, and is how SQL knows an erased event.
    pub fn seal_text(&self, column: &Column, owner: impl Display, text: String) -> String {
        let keys = self.keys();
        let Some(number) = keys.current.filter(|_| text != "{}") else { return text };
        let mut sealed = column.outline(&text) + "~";
        BASE64.encode_string(keys.all[&number].seal(&place(column, owner), text.as_bytes()), &mut sealed);
        sealed + &format!("~{number}~")
    }

    pub fn open<T: DeserializeOwned>(&self, column: &Column, owner: impl Display, stored: &str) -> Result<T> {
        decode(&self.open_text(column, owner, stored)?)
    }

    pub fn open_all<T: DeserializeOwned>(
        &self,
        column: &Column,
        owner: impl Display,
        stored: impl IntoIterator<Item = String>,
    ) -> Result<Vec<T>> {
        stored.into_iter().map(|stored| self.open(column, &owner, &stored)).collect()
    }

    pub fn open_text<'a>(&self, column: &Column, owner: impl Display, stored: &'a str) -> Result<Cow<'a, str>> {
        let Some(sealed) = stored.strip_suffix('~') else { return Ok(stored.into()) };
        let mut parts = sealed.rsplitn(3, '~');
        let (number, body) = (parse(parts.next().unwrap_or_default())?, parts.next().unwrap_or_default());
        let plain = self.open_bytes(number, &place(column, owner), BASE64.decode(body).map_err(Error::corrupt)?)?;
        String::from_utf8(plain).map(Into::into).map_err(Error::corrupt)
    }

    /// For another owner, or under the current key.
    pub fn reseal(&self, column: &Column, (from, to): (impl Display, impl Display), stored: &str) -> Result<String> {
        Ok(self.seal_text(column, to, self.open_text(column, from, stored)?.into()))
    }

    /// The last four bytes are the number of the data key, or 0 for bytes in the clear.
    pub fn seal_part(&self, place: &str, plain: &[u8]) -> Vec<u8> {
        let keys = self.keys();
        let mut stored = keys.current.map_or_else(|| plain.into(), |number| keys.all[&number].seal(place, plain));
        stored.extend(keys.current.unwrap_or(0).to_be_bytes());
        stored
    }

    pub fn open_part(&self, place: &str, mut stored: Vec<u8>) -> Result<Vec<u8>> {
        let number = i32::from_be_bytes(*stored.last_chunk().ok_or_else(|| Error::corrupt(format!("{place} is cut")))?);
        stored.truncate(stored.len() - size_of::<i32>());
        if number == 0 { Ok(stored) } else { self.open_bytes(number, place, stored) }
    }

    fn open_bytes(&self, number: i32, place: &str, sealed: Vec<u8>) -> Result<Vec<u8>> {
        let opened = self.keys().all.get(&number).ok_or(Error::UnknownDataKey(number))?.open(place, sealed);
        opened.ok_or_else(|| Error::corrupt(format_args!("{place} has been changed, or belongs elsewhere")))
    }

    /// The form in which a digest of a payload is stored and looked for, so that no guess can be checked against it.
    pub fn keyed(&self, digest: &str) -> String {
        self.keys().all.get(&DIGEST_KEY).map_or_else(|| digest.into(), |key| format!("{KEYED}{}", key.digest(digest)))
    }
}

fn place(column: &Column, owner: impl Display) -> String {
    format!("{}.{} of {owner}", column.table, column.name)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::db::column::{SPEC, STATE};

    #[test]
    fn rows_of_every_age_open_and_a_sealed_one_only_in_its_place() {
        let (codec, value) = (Codec::default(), json!({"input": "SECRET ~1~"}));
        let (clear, part) = (codec.seal(SPEC, "a", &value), codec.seal_part("part", b"bytes"));
        let all: BTreeMap<_, _> = (0..3).map(|number| (number, Key::random())).collect();
        codec.update(DataKeys { all: all.clone(), current: Some(1) });
        let (first, digest) = (codec.seal(SPEC, "a", &value), codec.keyed("abc"));
        codec.update(DataKeys { all, current: Some(2) });
        let second = codec.reseal(SPEC, ("a", "a"), &first).unwrap();

        assert!(!first.contains("SECRET") && first.ends_with("~1~") && second.ends_with("~2~"));
        for stored in [&clear, &first, &second] {
            assert_eq!(codec.open::<Value>(SPEC, "a", stored).unwrap(), value);
        }
        assert!(codec.open::<Value>(SPEC, "b", &first).is_err() && codec.open::<Value>(STATE, "a", &first).is_err());
        assert!(matches!(Codec::default().open::<Value>(SPEC, "a", &first), Err(Error::UnknownDataKey(1))));
        assert_eq!((codec.keyed("abc"), codec.open_part("part", part).unwrap()), (digest, b"bytes".into()));
    }
}
