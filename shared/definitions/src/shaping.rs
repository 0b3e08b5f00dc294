//! A tool's `result`: what its reply means, and what of it may be stored.

use std::collections::BTreeMap;

use leasehold_base::{json, schema::Schema, word_enum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::rule::{Rule, scope::Scope};

pub const MASK: &str = "***";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Shaping {
    /// Dotted paths. A path goes through every element of a list.
    pub keep: Option<Vec<String>>,
    pub mask: Vec<String>,
    /// What a successful reply must fit, judged after `keep` and before `mask`.
    pub schema: Option<Schema>,
    pub max_bytes: usize,
    /// A rule over `response`: the call may or may not have happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncertain: Option<Rule>,
    /// A rule over `response`: the call did not happen, and a later try may work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Rule>,
    /// A rule over `response`: the call did not happen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<Rule>,
    /// The reply's headers that the planner is told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// Outsiders can write what it gives. A task that has read it loses its standing approvals.
    #[serde(skip_serializing_if = "json::is_default")]
    pub untrusted: bool,
    /// When a reply is kept as a file. Images, PDFs and the like always are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<AsFile>,
}

word_enum! {
    pub enum AsFile {
        /// If it is over `max_bytes`. The planner gets an excerpt and the file.
        Large,
        /// Whatever its type, and byte for byte.
        Always,
    }
}

impl Default for Shaping {
    fn default() -> Self {
        let (mask, headers) = (Vec::new(), Vec::new());
        Self {
            keep: None,
            mask,
            schema: None,
            max_bytes: 64 << 10,
            uncertain: None,
            retry: None,
            failed: None,
            headers,
            untrusted: false,
            file: None,
        }
    }
}

/// What a definition says of a reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Uncertain,
    Retry,
    Failed,
}

impl Shaping {
    pub const MAX_BYTES: usize = 4 << 20;

    /// Of a reply that is shaped before it is kept as a file, which takes many times as much memory.
    pub const MAX_LARGE_BYTES: usize = 16 << 20;

    /// What a reply is read with, by someone who will keep a large one as a file.
    pub fn for_whole_reply(&self) -> std::borrow::Cow<'_, Self> {
        match self.file {
            Some(AsFile::Large) => std::borrow::Cow::Owned(Self { max_bytes: Self::MAX_LARGE_BYTES, ..self.clone() }),
            _ => std::borrow::Cow::Borrowed(self),
        }
    }

    /// Each with its key, in the order in which they are tried.
    pub fn rules(&self) -> impl Iterator<Item = (&'static str, &Rule, Meaning)> {
        let rules = [
            ("result.uncertain", &self.uncertain, Meaning::Uncertain),
            ("result.retry", &self.retry, Meaning::Retry),
            ("result.failed", &self.failed, Meaning::Failed),
        ];
        rules.into_iter().filter_map(|(key, rule, meaning)| Some((key, rule.as_ref()?, meaning)))
    }

    /// That of the first rule that holds. The error is the key of a rule that failed, and no more, since the rule's
    /// own message may quote fields that are to be hidden.
    pub fn meaning(&self, scope: &Scope) -> Result<Option<Meaning>, &'static str> {
        let judged = self.rules().map(|(key, rule, meaning)| Ok(rule.holds(scope).or(Err(key))?.then_some(meaning)));
        judged.filter_map(Result::transpose).next().transpose()
    }

    /// Whether some of a reply must not be seen, so that a reply that cannot be taken apart cannot be shown.
    pub fn hides_fields(&self) -> bool {
        self.keep.is_some() || !self.mask.is_empty()
    }

    /// For a reply whose real content stands under one key. Each path then holds both with that key and without.
    pub fn also_under(&self, key: &str) -> Self {
        let both =
            |paths: &Vec<String>| paths.iter().flat_map(|path| [path.clone(), format!("{key}.{path}")]).collect();
        Self { keep: self.keep.as_ref().map(both), mask: both(&self.mask), ..self.clone() }
    }

    pub fn apply_mask(&self, value: &mut Value) {
        mask(&self.mask, value);
    }
}

pub(crate) fn mask(paths: &[String], value: &mut Value) {
    if !paths.is_empty() {
        let root = Paths::new(paths);
        Masker { root: &root, paths }.mask(value, &[&root]);
    }
}

/// A set of dotted paths, as a tree.
#[derive(Debug, Default)]
pub struct Paths<'a> {
    /// A path ends here, so everything below belongs to it.
    pub whole: bool,
    fields: BTreeMap<&'a str, Paths<'a>>,
}

impl<'a> Paths<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        let mut root = Self::default();
        for path in paths {
            path.split('.').fold(&mut root, |node, field| node.fields.entry(field).or_default()).whole = true;
        }
        root
    }

    /// The paths that go on below this key, which may itself hold dots.
    pub fn below(&self, key: &str) -> Option<&Self> {
        key.split('.').try_fold(self, |node, field| node.fields.get(field))
    }
}

struct Masker<'a> {
    root: &'a Paths<'a>,
    paths: &'a [String],
}

impl<'a> Masker<'a> {
    /// `reaching` are the paths that lead to this value.
    fn mask(&self, value: &mut Value, reaching: &[&'a Paths<'a>]) {
        let below = |key: &str| reaching.iter().filter_map(|paths| paths.below(key)).collect::<Vec<_>>();
        match value {
            _ if reaching.iter().any(|paths| paths.whole) => *value = MASK.into(),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.mask(item, &[reaching, &below(&index.to_string())].concat());
                }
            }
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| self.mask(field, &below(key))),
            Value::String(text) if !text.is_empty() && (!reaching.is_empty() || self.names_a_field(text)) => {
                *text = self.mask_wrapped(text, reaching).unwrap_or_else(|| MASK.into());
            }
            _ => {}
        }
    }

    /// Whether text that no path leads into looks as if it were JSON, or the like, with a masked field in it.
    fn names_a_field(&self, text: &str) -> bool {
        self.paths.iter().filter_map(|path| path.rsplit('.').next()).any(|field| {
            has_key(text, field)
                || (!field.is_ascii() && has_key(&text.replace('\\', "").to_lowercase(), &escaped(field)))
        })
    }

    /// Masks inside JSON that a server has wrapped in a string. Gives nothing for text that cannot be taken apart.
    fn mask_wrapped(&self, text: &str, reaching: &[&'a Paths<'a>]) -> Option<String> {
        let mut inner =
            json::parse(text.as_bytes()).ok().filter(|it| it.is_object() || it.is_array() || it.is_string())?;
        self.mask(&mut inner, &[reaching, &[self.root]].concat());
        Some(inner.to_string())
    }
}

fn has_key(text: &str, field: &str) -> bool {
    text.match_indices(field).any(|(at, _)| {
        let after = text[at + field.len()..].trim_start_matches('\\');
        after.strip_prefix(['"', '\'']).is_some_and(|rest| rest.trim_start().starts_with(':'))
            && text[..at].ends_with(['"', '\''])
    })
}

/// As JSON in plain ASCII spells it, in lower case and without the backslashes, which each wrapping doubles.
fn escaped(field: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit).ok().filter(u8::is_ascii) {
        Some(byte) => char::from(byte.to_ascii_lowercase()).to_string(),
        None => format!("u{unit:04x}"),
    };
    field.encode_utf16().map(unit).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shaping(settings: Value) -> Shaping {
        serde_json::from_value(settings).unwrap()
    }

    fn masked(path: &str, mut value: Value) -> Value {
        shaping(json!({"mask": [path]})).apply_mask(&mut value);
        value
    }

    #[test]
    fn a_mask_reaches_into_json_that_is_wrapped_in_a_string() {
        let (clear, hidden) = (json!({"name": "Ann", "phone": "555"}).to_string(), r#"{"name":"Ann","phone":"***"}"#);
        assert_eq!(masked("result.phone", json!({"result": clear})), json!({"result": hidden}));
        assert_eq!(masked("phone", json!({"pages": [{"body": clear}]})), json!({"pages": [{"body": hidden}]}));
        assert_eq!(masked("phone", json!(clear)), hidden);
        assert_eq!(
            masked("teléfono", json!({"body": r#"{"tel\u00E9fono": 5}"#})),
            json!({"body": r#"{"teléfono":"***"}"#})
        );
        assert_eq!(
            masked("phone", json!({"body": json!(clear).to_string()})),
            json!({"body": json!(hidden).to_string()})
        );
    }

    #[test]
    fn text_that_may_hold_a_masked_field_and_cannot_be_taken_apart_is_masked_whole() {
        assert_eq!(masked("who.phone", json!({"who": "Ann, 555"})), json!({"who": MASK}));
        for text in ["```json\n{\"phone\": \"555\"}\n```", "{'phone': '555'}", "{\"phone\" : \"555"] {
            assert_eq!(masked("phone", json!({"body": text})), json!({"body": MASK}));
        }
        let harmless = json!({"note": "her \"phone\" is off", "id": "7", "who": null});
        assert_eq!(masked("who.phone", harmless.clone()), harmless);
    }

    #[test]
    fn a_mask_finds_dotted_keys_and_list_positions() {
        assert_eq!(masked("user.phone", json!({"user.phone": "555"})), json!({"user.phone": MASK}));
        assert_eq!(
            masked("all.1.phone", json!({"all": [{"phone": 1}, {"phone": 2}]})),
            json!({"all": [{"phone": 1}, {"phone": MASK}]})
        );
    }

    #[test]
    fn rules_are_tried_from_the_most_careful_and_an_error_stops_them() {
        let rules =
            shaping(json!({"failed": "response.n > 0", "retry": "response.n > 1", "uncertain": "response.n > 2"}));
        let meaning = |response: Value| rules.meaning(&[("response", (&response).into())]);
        let expected = [None, Some(Meaning::Failed), Some(Meaning::Retry), Some(Meaning::Uncertain)];
        assert_eq!([0, 1, 2, 3].map(|n| meaning(json!({"n": n})).unwrap()), expected);
        assert_eq!(meaning(json!({})), Err("result.uncertain"));
    }
}
