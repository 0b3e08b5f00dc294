//! One method of one path, with what it inherits from the path and the document.

use std::fmt;

use serde_json::Value;

use super::document::{Document, entries, items, summary_of};

const METHODS: [&str; 8] = ["get", "post", "put", "patch", "delete", "head", "options", "trace"];

pub(super) struct Operation<'a> {
    pub document: Document<'a>,
    pub method: &'a str,
    pub path: &'a str,
    item: &'a Value,
    pub source: &'a Value,
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method.to_uppercase(), self.path)
    }
}

impl<'a> Operation<'a> {
    pub fn all(document: Document<'a>, notes: &mut Vec<String>) -> Vec<Self> {
        let mut all = Vec::new();
        for (path, item) in entries(&document.root["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
            match document.resolve(item) {
                Ok(item) => {
                    let methods = entries(item).filter(|(key, _)| METHODS.contains(&key.as_str()));
                    all.extend(methods.map(|(method, source)| Self { document, method, path, item, source }));
                }
                Err(why) => notes.push(format!("{path} is left out: {why}")),
            }
        }
        notes.extend(document.root.get("webhooks").map(|_| "The file's webhooks are not imported.".into()));
        all
    }

    pub fn id(&self) -> Option<&'a str> {
        self.source["operationId"].as_str()
    }

    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        items(&self.source["tags"]).filter_map(Value::as_str)
    }

    pub fn name(&self) -> String {
        self.id().map(snake_case).filter(|name| !name.is_empty()).unwrap_or_else(|| snake_case(&self.to_string()))
    }

    pub fn description(&self) -> String {
        let mut parts: Vec<_> =
            ["summary", "description"].iter().filter_map(|key| summary_of(&self.source[key])).collect();
        parts.iter_mut().filter(|part| part.ends_with(char::is_alphanumeric)).for_each(|part| part.push('.'));
        parts.dedup();
        parts.extend(parts.is_empty().then(|| self.to_string()));
        parts.extend((self.source["deprecated"] == true).then(|| "It is deprecated.".into()));
        parts.join(" ")
    }

    /// Its own replace those of its path.
    pub fn parameters(&self) -> Result<Vec<&'a Value>, String> {
        let mut all: Vec<&Value> = Vec::new();
        for parameter in items(&self.item["parameters"]).chain(items(&self.source["parameters"])) {
            let parameter = self.document.resolve(parameter)?;
            all.retain(|other| (&other["name"], &other["in"]) != (&parameter["name"], &parameter["in"]));
            all.push(parameter);
        }
        Ok(all)
    }

    /// That of the first server, with its variables' defaults.
    pub fn base_url(&self, stated: Option<&str>) -> Result<String, String> {
        let servers = [self.source, self.item, self.document.root].map(|place| place["servers"].get(0));
        let of_server = servers.into_iter().flatten().next().and_then(|server| {
            let fill = |url: String, (name, variable): (&String, &Value)| {
                url.replace(&format!("{{{name}}}"), &leasehold_base::json::text(&variable["default"]))
            };
            Some(entries(&server["variables"]).fold(server["url"].as_str()?.into(), fill))
        });
        let url = stated.map(Into::into).or(of_server).filter(|url| url.contains("://"));
        Ok(url.ok_or("the file names no server in full; pass --base-url")?.trim_end_matches('/').into())
    }
}

/// `GetHTTPHeaders`, `repos/list-for-org` and `GET /a/{id}` all become lower-case words with underscores between.
pub(super) fn snake_case(text: &str) -> String {
    let (letters, mut spaced): (Vec<_>, _) = (text.chars().collect(), String::new());
    for (index, letter) in letters.iter().enumerate() {
        let (before, after) = (index.checked_sub(1).map(|index| letters[index]), letters.get(index + 1));
        let starts_word = letter.is_ascii_uppercase()
            && before.is_some_and(|it| !it.is_ascii_uppercase() || after.is_some_and(char::is_ascii_lowercase));
        spaced.extend(starts_word.then_some(' '));
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().collect::<Vec<_>>().join("_")
}
