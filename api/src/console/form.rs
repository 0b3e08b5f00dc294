//! The fields of a form, as a browser has sent them.

use std::collections::BTreeMap;

use leasehold_base::refusal::Refusal;

/// What is wrong, by the name of the control that it is about.
pub(super) type Errors = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct Form(pub Vec<(String, String)>);

/// As a browser sends it, whatever line ends it had.
pub(super) fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}")
}

impl Form {
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn raw(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// What was typed into a text area.
    pub fn lines(&self, name: &str) -> String {
        plain_lines(self.raw(name).unwrap_or_default())
    }

    /// Nothing for a field that was left blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.get(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Refusal::invalid("invalid_body", format!("{name}: {error}")))
    }

    pub fn required<T: std::str::FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.parsed(name)?.ok_or_else(|| Refusal::invalid("invalid_body", format!("`{name}` is missing")))
    }

    pub fn count(&self, name: &str) -> Result<Option<u32>, Refusal> {
        let unfit = || Refusal::invalid("invalid_body", format!("the {name} must be a whole number"));
        let read = |typed| {
            super::typed_number::read(typed, true).ok().and_then(|it| it.as_u64()?.try_into().ok()).ok_or_else(unfit)
        };
        self.get(name).map(read).transpose()
    }
}
