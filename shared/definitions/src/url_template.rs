//! A URL whose path and query take a call's arguments, and whose origin none of them can change.

use leasehold_base::json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::{
    rule::scope::{self, Scope},
    web_url::WebUrl,
};

/// A URL with `{name}` in its path or query. `{tenant}`, `{user}` and `{idempotency_key}` come from the task and the
/// call, whatever the arguments say; any other name is an argument.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct UrlTemplate(String);

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl UrlTemplate {
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.placeholders().filter(|name| !["tenant", "user", "idempotency_key"].contains(name))
    }

    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    }

    /// No placeholder can change it.
    pub fn origin(&self) -> String {
        self.fill_with(|_| Ok("1".into())).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
    }

    pub fn fill(&self, scope: &Scope) -> Result<Url, String> {
        self.fill_with(|name| {
            let value = match name {
                "tenant" | "user" => scope::or_null(scope, name),
                "idempotency_key" => &scope::or_null(scope, "call")[name],
                _ => &scope::or_null(scope, "args")[name],
            };
            match value {
                Value::Null | Value::Array(_) | Value::Object(_) => Err(format!("`{name}` must be text or a number")),
                plain => Ok(utf8_percent_encode(&json::text(plain), UNRESERVED).to_string()),
            }
        })
    }

    fn fill_with(&self, value_of: impl Fn(&str) -> Result<String, String>) -> Result<Url, String> {
        let fill = |mut text: &str| {
            let mut filled = String::new();
            while let Some((before, rest)) = text.split_once('{') {
                let (name, after) = rest.split_once('}').ok_or("`{` has no closing `}`")?;
                filled.extend([before, &value_of(name)?]);
                text = after;
            }
            Ok::<_, String>(filled + text)
        };
        let (path, query) = self.0.split_at(self.0.find('?').unwrap_or(self.0.len()));
        let segments = path.split('/').map(|segment| match fill(segment)? {
            // Dots are not encoded, and a server reads them as "up" even when they are.
            filled if filled != segment && matches!(&*filled, "" | "." | "..") => {
                Err(format!("{segment} cannot be empty, `.` or `..`"))
            }
            filled => Ok(filled),
        });
        let text = segments.collect::<Result<Vec<_>, _>>()?.join("/") + &fill(query)?;
        WebUrl::try_from(text).map(|url| url.0)
    }
}

impl TryFrom<String> for UrlTemplate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let template = Self(text);
        let origin = |filler: &str| template.fill_with(|_| Ok(filler.into())).map(|url| url.origin());
        if template.0.contains("${{") {
            return Err("a URL takes an argument as `{name}`, not as `${{ … }}`".into());
        }
        if origin("1")? != origin("2")? {
            return Err("`{name}` may stand in a URL's path or query, not in its host".into());
        }
        Ok(template)
    }
}

impl From<UrlTemplate> for String {
    fn from(template: UrlTemplate) -> Self {
        template.0
    }
}
