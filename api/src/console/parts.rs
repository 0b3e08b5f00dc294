//! The small pieces that pages are made of. Anything that a user, a model or a tool wrote goes through [`text`].

use leasehold_base::{
    file::FileRef,
    id::{FileId, TaskId},
    json,
    text::{number, with_hidden},
    time::{Span, Time},
};
use leasehold_definitions::tool::Risk;
use leasehold_engine::model::{review::ReviewKind, status::Status};
use maud::{Markup, html};
use serde_json::Value;

use super::{form::Errors, visitor::Visitor};

const INSTANT: &str = "%Y-%m-%dT%H:%M:%S%.3fZ";
const IN_UTC: &str = "%Y-%m-%d %H:%M:%S UTC";

/// Escaped, kept from reordering what is around it, and with each character that cannot be seen named.
pub(super) fn text(text: &str) -> Markup {
    let marked = text.char_indices().zip(with_hidden(text)).filter(|(_, (c, is_hidden))| *is_hidden && *c != '\n');
    let (mut runs, mut start) = (Vec::new(), 0);
    for ((at, c), _) in marked {
        runs.push((&text[start..at], c));
        start = at + c.len_utf8();
    }
    html! {
        bdi.text {
            @for (run, c) in runs { (run) mark.unseen title="An invisible or direction-changing character" { (format!("U+{:04X}", c as u32)) } }
            (text[start..])
        }
    }
}

pub(super) fn has_hidden(value: &Value) -> bool {
    let is_sly = |text: &str| with_hidden(text).any(|(c, is_hidden)| is_hidden && !"\n\r\t".contains(c));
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

/// A value or, if it is long, its start and a link to the page that has all of it.
pub(super) fn excerpt(shown: &Value, whole: &str) -> Markup {
    let all = json::text(shown);
    if all.len() <= 4000 {
        return value(shown);
    }
    html! { (text(&all[..all.floor_char_boundary(1000)])) "… " a href=(whole) { "Show all " (number(all.len())) " bytes" } }
}

pub(super) fn task_link(id: TaskId) -> Markup {
    html! { a href={ "/console/tasks/" (id) } { code { (short(id)) } } }
}

/// In UTC, until the page's script has put it into the reader's zone.
pub(super) fn clock(at: Time) -> Markup {
    html! { time data-local datetime=(at.format(INSTANT)) { (at.format(IN_UTC)) } }
}

pub(super) fn ago(at: Time, now: Time) -> Markup {
    let age = Span::between(at, now);
    moment(at, &if age < Span::secs(1) { "just now".into() } else { format!("{} ago", age.rough()) })
}

pub(super) fn from_now(at: Time, now: Time) -> Markup {
    moment(at, &format!("in {}", Span::between(now, at).rough()))
}

fn moment(at: Time, shown: &str) -> Markup {
    html! { time datetime=(at.format(INSTANT)) title=(at.format(IN_UTC)) { (shown) } }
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
    html! {
        details.menu name="menu" id={ "ask-" (name) } open[visitor.typed.get("action") == Some(name)] {
            summary.button { (label) "…" }
            div.card { (action(visitor, name, fields)) }
        }
    }
}

/// What a refused form had in a field, if it was the form of this action.
pub(super) fn typed<'a>(visitor: &'a Visitor, action: &str, name: &str) -> Option<&'a str> {
    visitor.typed.raw(name).filter(|_| visitor.typed.get("action") == Some(action))
}

/// What is wrong with the control of this name, to stand beside it.
pub(super) fn error(name: &str, errors: &Errors) -> Markup {
    html! { @if let Some(message) = errors.get(name) { p.error id={ "error-" (name) } { (phrase(message)) } } }
}

/// A file's id, which the page's script fills in once it has uploaded what was picked.
pub(super) fn file_picker(name: &str, id: &str) -> Markup {
    html! {
        input name=(name) value=(id) placeholder="A file’s id" autocomplete="off";
        input.needs-script type="file" data-fills=(name) aria-label="Upload a file";
    }
}

pub(super) fn agents(visitor: &Visitor, chosen: Option<&str>) -> Markup {
    let names: Vec<_> = visitor.by.catalog.agents_of_tasks().map(|(name, _)| name).collect();
    select("Agent", "agent", names.iter().map(|name| &**name), chosen)
}

/// A path with those of the parameters that are set.
pub(super) fn link(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let set = parameters.iter().filter_map(|(name, value)| Some((*name, (*value)?)));
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(set).finish();
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

/// The fields of a serialized filter, as parameters of a [`link`].
pub(super) fn parameters(filter: &Value) -> Vec<(&str, Option<&str>)> {
    filter.as_object().into_iter().flatten().map(|(name, value)| (&**name, value.as_str())).collect()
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
