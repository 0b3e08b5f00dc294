//! How values become the text of a column, and come back. Every JSON column goes through here.

use leasehold_base::json;
use serde::Serialize;

use super::error::Error;
use crate::db::error::Result;

pub(crate) fn encode(value: &impl Serialize) -> String {
    json::encode(value)
}

pub(crate) fn decode<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(Error::corrupt)
}

pub(crate) fn decode_all<T: serde::de::DeserializeOwned>(texts: impl IntoIterator<Item = String>) -> Result<Vec<T>> {
    texts.into_iter().map(|text| decode(&text)).collect()
}

pub(crate) fn parse<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T> {
    text.parse().map_err(Error::corrupt)
}
