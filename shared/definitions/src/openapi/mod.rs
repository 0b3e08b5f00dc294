//! Turns the operations of an OpenAPI 3.0 or 3.1 document into tool definitions, for a person to read and edit.

mod document;
mod operation;
mod request;
mod schema;
mod security;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use leasehold_base::id::{Name, did_you_mean};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use self::{document::Document, operation::Operation, request::Request};
use crate::files::{draft::Draft, source::SourceFile, yaml::to_yaml};

/// The longest name that every model API takes for a tool.
const MAX_NAME_CHARS: usize = 64;
const HEADING: &str = "# Imported from OpenAPI. Reads are R1 and all else is R3, until you lower them.\n";

#[derive(Default)]
pub struct Options {
    pub tags: Vec<String>,
    pub operations: Vec<String>,
    pub name: Option<Name>,
    pub prefix: String,
    pub base_url: Option<String>,
    /// The variable with a token for the operations that state no security.
    pub bearer: Option<String>,
}

#[derive(Debug, Default)]
pub struct Imported {
    pub yaml: String,
    pub tools: usize,
    pub left_out: usize,
    /// Whatever could not be expressed, a line each.
    pub notes: Vec<String>,
}

pub fn import(source: &Value, options: &Options) -> Result<Imported, String> {
    let document = Document::new(source)?;
    let title = operation::snake_case(&source["info"]["title"].as_str().unwrap_or_default().to_lowercase());
    let api = options.name.as_deref().or(title.split('_').find(|word| !word.is_empty())).unwrap_or("api");
    let mut imported = Imported { yaml: format!("{HEADING}tools:\n"), ..Imported::default() };
    let all = Operation::all(document, &mut imported.notes);
    check_filters(&all, options)?;
    let (mut names, mut of_all) = (BTreeSet::new(), BTreeSet::new());
    for operation in all.iter().filter(|operation| is_wanted(operation, options)) {
        let (name, mut notes) =
            (unused_name(&format!("{}{}", options.prefix, operation.name()), &mut names), Vec::new());
        let tool = tool(operation, (api, options), &mut notes, &mut of_all);
        match tool.and_then(|tool| checked_yaml(&name, &tool)) {
            Ok(yaml) => {
                imported.yaml.extend(notes.iter().map(|note| format!("  # {}\n", note.replace(char::is_control, " "))));
                imported.yaml.push_str(&yaml);
                imported.notes.extend(notes.iter().map(|note| format!("{name}: {note}")));
                imported.tools += 1;
            }
            Err(why) => {
                imported.notes.push(format!("{operation} is left out: {why}"));
                imported.left_out += 1;
            }
        }
    }
    imported.notes.extend(of_all);
    Ok(imported)
}

fn is_named(operation: &Operation, pattern: &str) -> bool {
    operation.id().into_iter().chain([&*operation.name()]).any(|name| WildMatch::new(pattern).matches(name))
}

fn is_wanted(operation: &Operation, Options { tags, operations, .. }: &Options) -> bool {
    (tags.is_empty() && operations.is_empty())
        || operation.tags().any(|own| tags.iter().any(|tag| tag.eq_ignore_ascii_case(own)))
        || operations.iter().any(|pattern| is_named(operation, pattern))
}

fn check_filters(all: &[Operation], options: &Options) -> Result<(), String> {
    let tags = || all.iter().flat_map(Operation::tags);
    if let Some(tag) = options.tags.iter().find(|tag| !tags().any(|own| own.eq_ignore_ascii_case(tag))) {
        return Err(format!("no operation has the tag `{tag}`{}", did_you_mean(tag, tags())));
    }
    match options.operations.iter().find(|pattern| !all.iter().any(|it| is_named(it, pattern))) {
        Some(id) => {
            Err(format!("no operation matches `{id}`{}", did_you_mean(id, all.iter().filter_map(Operation::id))))
        }
        None => Ok(()),
    }
}

fn unused_name(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let numbered = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!("_{number}") };
        format!("{}{suffix}", &wanted[..wanted.floor_char_boundary(MAX_NAME_CHARS - suffix.len())])
    };
    (1..).map(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// `of_all` gathers the notes that many tools would share.
fn tool(
    operation: &Operation,
    (api, options): (&str, &Options),
    notes: &mut Vec<String>,
    of_all: &mut BTreeSet<String>,
) -> Result<Value, String> {
    let credentials =
        security::headers(operation, (api, options.base_url.as_deref(), options.bearer.as_deref()), of_all)?;
    let Request { mut http, parameters } = Request::of(operation, credentials, notes)?;
    http["url"] =
        format!("{}{}", operation.base_url(options.base_url.as_deref())?, http["url"].as_str().unwrap_or_default())
            .into();
    let mut tool = json!({"description": operation.description()});
    if operation.method == "get" {
        (tool["risk"], tool["permission"]) = ("R1".into(), format!("{api}:read").into());
    } else {
        (tool["risk"], tool["permission"]) = ("R3".into(), format!("{api}:write").into());
        tool["approval"] = json!({"permission": format!("{api}:approve")});
    }
    (tool["http"], tool["parameters"]) = (http, parameters);
    notes.extend(operation.source.get("callbacks").map(|_| "its callbacks are not imported".into()));
    Ok(tool)
}

/// As it stands under `tools`. What `check` would refuse is never printed.
fn checked_yaml(name: &str, tool: &Value) -> Result<String, String> {
    let text = to_yaml(&json!({"tools": {name: tool}}))?;
    let files = [SourceFile { name: String::new(), text }];
    Draft::read(&files).and_then(Draft::check_offline).map_err(|problems| problems[0].message.clone())?;
    Ok(files[0].text.split_once('\n').unwrap_or_default().1.into())
}
