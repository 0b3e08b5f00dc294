//! A stored definition as it is read back: without the keys that are not set, and without anything like a credential.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use url::Url;

use crate::definition::Definition;

const HIDDEN: &str = "[hidden]";
/// The keys under which a definition holds text that is passed on as it is.
const PASSED_ON: [&str; 4] = ["headers", "env", "params", "body"];
/// A part of a webhook's path of this length is taken for a token.
const TOKEN_CHARS: usize = 20;

static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(auth|authorization|cookie|key|token|secret|pass|password|pwd|signature|sig|credentials?)$")
        .expect("a valid pattern")
});

impl Definition {
    /// A secret is only ever stored as its reference. This also hides one that somebody typed in as plain text.
    pub fn readable(&self) -> Value {
        let mut value = serde_json::from_str(&self.encode()).unwrap_or_default();
        tidy(&mut value, "");
        if let Some(Value::Object(mcp)) = value.get_mut("mcp") {
            mcp.shift_remove("connection");
        }
        if let (Self::Webhook(_), Some(Value::String(url))) = (self, value.get_mut("url")) {
            let (start, parts) = (3, url.split('/').enumerate());
            let parts =
                parts.map(|(index, part)| if index >= start && part.len() >= TOKEN_CHARS { HIDDEN } else { part });
            *url = parts.collect::<Vec<_>>().join("/");
        }
        value
    }
}

/// Schemas and templates are the writer's own JSON, in which a null means something.
fn tidy(value: &mut Value, key: &str) {
    const OWN_JSON: [&str; 9] =
        ["parameters", "input_schema", "output_schema", "schema", "with", "input", "set", "finish", "for_each"];
    match value {
        _ if OWN_JSON.contains(&key) => {}
        Value::Object(fields) if PASSED_ON.contains(&key) => hide_by_name(fields),
        Value::String(url) if key.ends_with("url") => hide_in_query(url),
        Value::Array(words) if key == "command" => hide_in_command(words),
        Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, "")),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.iter_mut().for_each(|(name, field)| tidy(field, name));
        }
        _ => {}
    }
}

fn has_password(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| url.password().is_some())
}

/// In an object that is passed on as it was typed.
pub fn hide_by_name(fields: &mut Map<String, Value>) {
    for (name, field) in fields {
        match field {
            Value::String(text) if CREDENTIAL.is_match(name) && !text.starts_with("${{") => *text = HIDDEN.into(),
            Value::String(text) if has_password(text) => *text = HIDDEN.into(),
            Value::Object(inner) => hide_by_name(inner),
            _ => {}
        }
    }
}

fn hide_in_query(url: &mut String) {
    let Some((place, query)) = url.split_once('?') else { return };
    *url = format!("{place}?{}", query.split('&').map(hide_in_pair).collect::<Vec<_>>().join("&"));
}

fn hide_in_pair(pair: &str) -> String {
    let name = pair.split_once(['=', ':']).filter(|(name, value)| CREDENTIAL.is_match(name) && !value.starts_with('{'));
    name.map_or(pair.into(), |(name, _)| format!("{}{HIDDEN}", &pair[..=name.len()]))
}

fn hide_in_command(words: &mut [Value]) {
    let mut follows_flag = false;
    for word in words {
        let text = word.as_str().unwrap_or_default().to_owned();
        *word = if follows_flag || has_password(&text) { HIDDEN.into() } else { hide_in_pair(&text).into() };
        follows_flag = text.starts_with('-') && !text.contains('=') && CREDENTIAL.is_match(&text);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn what_looks_like_a_credential_is_hidden_wherever_it_was_typed() {
        let mut server = json!({
            "env": {"DATABASE_URL": "postgres://u:SECRET@h", "DB_PWD": "SECRET", "HOME": "/kept"},
            "headers": {"x-auth": "SECRET"},
            "command": ["kept", "--token", "SECRET", "--api-key=SECRET", "Authorization: Bearer SECRET"],
            "url": "https://kept.test/?page=kept&sig=SECRET",
        });
        super::tidy(&mut server, "");
        let shown = server.to_string();
        assert_eq!((shown.matches("SECRET").count(), shown.matches("kept").count()), (0, 4), "{shown}");
    }
}
