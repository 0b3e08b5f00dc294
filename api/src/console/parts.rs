//! The small pieces that pages are made of. Anything that a user, a model or a tool wrote goes through [`text`].

use leasehold_base::{
    file::FileRef,
    id::FileId,
    json,
    text::is_hidden,
    time::{Span, Time},
};
use leasehold_definitions::tool::Risk;
use leasehold_engine::model::{review::ReviewKind, status::Status};
use maud::{Markup, html};
use serde_json::Value;

use super::visitor::Visitor;

/// Escaped, kept from reordering what is around it, and with each character that cannot be seen named.
pub(super) fn text(text: &str) -> Markup {
    let is_marked = |c: char| c != '\n' && is_hidden(c);
    html! {
        bdi.text {
            @for run in text.split_inclusive(is_marked) {
                @match run.chars().next_back().filter(|last| is_marked(*last)) {
                    Some(last) => {
                        (run[..run.len() - last.len_utf8()])
                        mark.unseen title="An invisible or direction-changing character" { (format!("U+{:04X}", last as u32)) }
                    }
                    None => (run),
                }
            }
        }
    }
}

pub(super) fn has_hidden(value: &Value) -> bool {
    let is_sly = |text: &str| text.contains(|c| !"\n\r\t".contains(c) && is_hidden(c));
    match value {
        Value::String(text) => is_sly(text),
        Value::Array(items) => items.iter().any(has_hidden),
        Value::Object(fields) => fields.iter().any(|(name, field)| is_sly(name) || has_hidden(field)),
        _ => false,
    }
}

pub(super) fn capitalized(words: &str) -> String {
    let first = words.chars().next().filter(char::is_ascii_lowercase);
    first.map_or(words.into(), |first| format!("{}{}", first.to_ascii_uppercase(), &words[1..]))
}

/// A message of ours, with its `names` set as code.
pub(super) fn phrase(message: &str) -> Markup {
    html! { @for (index, part) in message.split('`').enumerate() { @if index % 2 == 1 { code { (text(part)) } } @else { (text(part)) } } }
}

pub(super) fn sentence(message: &str) -> Markup {
    phrase(&capitalized(message))
}

pub(super) fn schema(title: &str, schema: &Value, is_open: bool) -> Markup {
    html! { details.schema open[is_open] { summary { (title) } pre { (text(&format!("{schema:#}"))) } } }
}

/// All of a JSON value, laid out for someone who does not read JSON.
pub(super) fn value(value: &Value) -> Markup {
    html! {
        @match value {
            Value::String(string) if !string.is_empty() => (text(string)),
            Value::Object(fields) if fields.len() == 1 && FileRef::of(value).is_some() => {
                @if let Some(file) = FileRef::of(value) { a href=(file_path(file.id)) { "the file " code { (short(file.id)) } } }
            },
            Value::Object(fields) if !fields.is_empty() => dl.value { @for (name, field) in fields { dt { (text(name)) } dd { (self::value(field)) } } },
            Value::Array(items) if !items.is_empty() => ol.value { @for item in items { li { (self::value(item)) } } },
            other => code.literal { (other) },
        }
    }
}

pub(super) fn file_path(id: FileId) -> String {
    format!("/console/files/{id}")
}

/// The start of a value that may be long.
pub(super) fn excerpt(whole: &Value) -> Markup {
    value(&json::cut_value(whole.clone(), 4000))
}

pub(super) fn ago(at: Time, now: Time) -> Markup {
    let age = Span::between(at, now);
    moment(at, &if age < Span::secs(1) { "just now".into() } else { format!("{} ago", age.rough()) })
}

pub(super) fn from_now(at: Time, now: Time) -> Markup {
    moment(at, &format!("in {}", Span::between(now, at).rough()))
}

pub(super) fn moment(at: Time, shown: &str) -> Markup {
    html! { time datetime=(at.format("%Y-%m-%dT%H:%M:%S%.3fZ")) title=(at.format("%Y-%m-%d %H:%M:%S UTC")) { (shown) } }
}

pub(super) fn badge(tone: &str, label: &str) -> Markup {
    html! { span.badge.(tone) { (label.replace('_', " ")) } }
}

pub(super) fn status(status: Status) -> Markup {
    let tone = match status {
        Status::Succeeded => "good",
        Status::Failed | Status::Refused => "bad",
        Status::InReview => "warn",
        Status::Running => "busy",
        _ => "plain",
    };
    badge(tone, status.as_str())
}

pub(super) fn kind(kind: ReviewKind) -> Markup {
    let tone = match kind {
        ReviewKind::UnknownOutcome | ReviewKind::DeadLetter | ReviewKind::Compensation => "bad",
        ReviewKind::Approval | ReviewKind::Limit => "warn",
        _ => "busy",
    };
    badge(tone, kind.as_str())
}

pub(super) fn risk(risk: Risk) -> Markup {
    let tone = match risk {
        Risk::R0 | Risk::R1 => "plain",
        Risk::R2 => "warn",
        Risk::R3 | Risk::R4 => "bad",
    };
    badge(tone, &risk.to_string())
}

pub(super) fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

pub(super) fn csrf(visitor: &Visitor) -> Markup {
    html! { input type="hidden" name="csrf" value=(visitor.csrf_token()); }
}

/// Posts `action` to the page's own address.
pub(super) fn action(visitor: &Visitor, action: &str, fields: Markup) -> Markup {
    html! { form.stack method="post" { (csrf(visitor)) input type="hidden" name="action" value=(action); (fields) } }
}

/// What cannot be taken back asks first.
pub(super) fn asking(visitor: &Visitor, name: &str, label: &str, fields: Markup) -> Markup {
    html! { details.menu id={ "ask-" (name) } { summary.button { (label) "…" } div.card { (action(visitor, name, fields)) } } }
}

/// A path with those of the parameters that are set.
pub(super) fn link(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let set = parameters.iter().filter_map(|(name, value)| Some((*name, (*value)?)));
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(set).finish();
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

pub(super) fn next_page(path: &str, filter: &[(&str, Option<&str>)], cursor: Option<&str>) -> Markup {
    html! { @if cursor.is_some() { p.more { a.button href=(link(path, &[filter, &[("cursor", cursor)]].concat())) { "Next page" } } } }
}

pub(super) fn select<'a>(
    label: &str,
    name: &str,
    options: impl IntoIterator<Item = &'a str>,
    chosen: Option<&str>,
) -> Markup {
    html! {
        label { (label)
            select name=(name) {
                option value="" { "Any" }
                @for option in options { option value=(option) selected[chosen == Some(option)] { (option) } }
            }
        }
    }
}

/// The end of an id, which is the part that differs between ids made at about the same time.
pub(super) fn short(id: impl std::fmt::Display) -> String {
    id.to_string().split_off(28)
}
