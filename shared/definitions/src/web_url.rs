//! An address that a definition may store.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// An `http` or `https` URL that holds no password.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct WebUrl(pub Url);

impl TryFrom<String> for WebUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = Url::parse(&text).map_err(|error| format!("not a URL: {error}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("a URL starts with http:// or https://".into());
        }
        if url.password().is_some() || !url.username().is_empty() {
            return Err("a URL is stored, so it may not hold credentials: send them in a header, from a secret".into());
        }
        Ok(Self(url))
    }
}
