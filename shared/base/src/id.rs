//! Identifiers and names, as types that cannot be mixed up or hold anything unsafe.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
        pub struct $name(pub Uuid);

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
ids!(TaskId, CallId, ReviewId, KeyId, FileId);

#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a valid name: use up to 128 letters, digits and `{marks}`, and start with a letter or digit")]
pub struct BadName {
    text: String,
    marks: &'static str,
}

/// `leading` are those of the marks that may also come first.
fn check(text: &str, marks: &'static str, leading: &str) -> Result<(), BadName> {
    let fits = text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || leading.contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    if fits { Ok(()) } else { Err(BadName { text: text.chars().take(130).collect(), marks }) }
}

macro_rules! names {
    ($($(#[$meta:meta])* $name:ident: $marks:literal, $leading:literal;)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema, JsonSchema)]
        #[serde(try_from = "String")]
        #[schemars(with = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = BadName;

            fn try_from(text: String) -> Result<Self, BadName> {
                check(&text, $marks, $leading).map(|()| Self(text))
            }
        }

        impl FromStr for $name {
            type Err = BadName;

            fn from_str(text: &str) -> Result<Self, BadName> {
                text.to_owned().try_into()
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
names! {
    /// Safe in a file path and a header.
    Tenant: "_.-", "";
    /// Safe in a header; wide enough for an email address.
    UserName: "_.-@+|:'#=", "_-";
    /// The name of a definition, a queue or a signal.
    Name: "_.-", "";
}

impl UserName {
    /// Whether the release that stored format 1 can read it.
    pub fn fits_format_1(&self) -> bool {
        check(self, "_.-@+|:", "").is_ok()
    }
}

impl Name {
    pub fn default_queue() -> Self {
        Self("default".into())
    }
}

/// Text that a user picks to identify something (a key, a label, a permission), checked to be fit for an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Tag(String);

impl TryFrom<String> for Tag {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let fits = (1..=255).contains(&text.len()) && !text.contains(char::is_control);
        if fits { Ok(Self(text)) } else { Err("expected 1 to 255 bytes of text without control characters") }
    }
}

impl FromStr for Tag {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

impl std::ops::Deref for Tag {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A hint to append to an "unknown name" message, or nothing when no known name is close.
pub fn did_you_mean<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(unknown, name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score > 0.8 => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}
