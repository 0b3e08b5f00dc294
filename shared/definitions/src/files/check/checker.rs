//! The checks that several kinds of definition share, and the list of what they found.

use std::collections::{BTreeMap, BTreeSet};

use leasehold_base::{
    id::{Name, did_you_mean},
    time::Span,
};

use crate::{
    definition::{Definition, Kind},
    http::is_own_header,
    rule::Rule,
    secret::{Setting, Settings},
    template::Template,
    tool::Tool,
};

pub type Definitions = BTreeMap<(Kind, Name), Definition>;

#[derive(PartialEq)]
pub struct Finding {
    /// Dotted, inside the definition.
    pub path: String,
    pub message: String,
    /// The definition works, though probably not as was meant.
    pub is_warning: bool,
}

pub const TASK: &[&str] = &["input", "tenant", "user"];

pub const CALL: &[&str] = &["input", "tenant", "user", "args", "call"];

pub struct Check<'a> {
    pub all: &'a Definitions,
    pub unreadable: &'a BTreeSet<(Kind, Name)>,
    /// Whether the definition is in the files, or only stored.
    pub is_applied: bool,
    pub found: Vec<Finding>,
}

impl<'a> Check<'a> {
    pub fn unless(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if !holds {
            self.found.push(Finding { path: path.into(), message: message.into(), is_warning: false });
        }
    }

    pub fn warn_if(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if holds {
            self.found.push(Finding { path: path.into(), message: message.into(), is_warning: true });
        }
    }

    pub fn plain_text(&mut self, path: &str, text: &str) {
        self.warn_if(text.contains("${{"), path, "is not a template, so `${{ … }}` in it is passed on as it is");
    }

    /// A mask that matches nothing would let its field through without a word.
    pub fn dotted_paths(&mut self, key: &str, paths: &[String]) {
        for path in paths {
            let is_plain = path.split('.').all(|field| !["", "*", "$"].contains(&field) && !field.ends_with(']'));
            let message =
                format!("`{path}` is not a dotted path such as `items.phone`, which goes through lists by itself");
            self.unless(is_plain, key, message);
        }
    }

    pub fn mask(&mut self, mask: &crate::mask::Mask, schema: Option<&leasehold_base::schema::Schema>) {
        self.dotted_paths("mask", &mask.0);
        let declared = schema.and_then(|schema| schema.source()["properties"].as_object()).filter(|it| !it.is_empty());
        for (path, declared) in mask.0.iter().filter_map(|path| Some((path, declared?))) {
            let is_declared = declared.keys().any(|key| format!("{path}.").starts_with(&format!("{key}.")));
            let hint = did_you_mean(path, declared.keys().map(String::as_str));
            self.warn_if(!is_declared, "mask", format!("`{path}` is not in the schema, so it may hide nothing{hint}"));
        }
    }

    pub fn not_zero(&mut self, path: &str, span: Span) {
        self.unless(!span.get().is_zero(), path, "must be more than zero");
    }

    pub fn header_name(&mut self, path: &str, name: &str) {
        let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        self.unless(is_token, path, "not a header name");
    }

    pub fn known(&mut self, path: &str, kind: Kind, name: &Name) -> Option<&'a Definition> {
        let found = self.all.get(&(kind, name.clone()));
        let is_built_in = kind == Kind::Tool && **name == *crate::built_in::READ_FILE;
        if found.is_none() && !is_built_in && !self.unreadable.contains(&(kind, name.clone())) {
            let others = self.all.keys().filter(|(other, _)| *other == kind).map(|(_, name)| &**name);
            self.unless(false, path, format!("unknown {kind} `{name}`{}", did_you_mean(name, others)));
        }
        found
    }

    pub fn rules<'r>(&mut self, path: &str, rules: impl IntoIterator<Item = &'r Rule>, variables: &[&str]) {
        let rules: Vec<_> = rules.into_iter().collect();
        for function in rules.iter().flat_map(|rule| rule.unknown_functions()) {
            self.unless(false, path, format!("unknown function `{function}`"));
        }
        for (variable, _) in rules.iter().flat_map(|rule| rule.reads()) {
            let message = format!("`{variable}` does not exist here; a rule can read {}", variables.join(", "));
            self.unless(variables.contains(&variable), path, message);
        }
        self.fields(path, rules, "call", &["id", "task_id", "tool", "idempotency_key"]);
    }

    /// For rules that must be true or false.
    pub fn conditions<'r>(&mut self, path: &str, rules: impl IntoIterator<Item = &'r Rule>, variables: &[&str]) {
        for rule in rules {
            self.rules(path, [rule], variables);
            let is_constant = rule.reads().next().is_none() && rule.unknown_functions().next().is_none();
            if let Some(Err(message)) = is_constant.then(|| rule.holds(&[])) {
                self.unless(false, path, message);
            }
        }
    }

    /// For a variable that always has just these fields.
    pub fn fields<'r>(
        &mut self,
        path: &str,
        rules: impl IntoIterator<Item = &'r Rule>,
        variable: &str,
        known: &[&str],
    ) {
        for field in rules.into_iter().flat_map(|rule| rule.fields_of(variable)) {
            let message = format!("`{variable}.{field}` does not exist here; `{variable}` has {}", known.join(", "));
            self.unless(known.contains(&field), path, message);
        }
    }

    /// Each argument that these rules read and that the tool does not declare, as a message.
    pub fn undeclared_arguments<'r>(tool: &Tool, rules: impl IntoIterator<Item = &'r Rule>) -> Vec<String> {
        let schema = tool.parameters().source();
        let is_whole =
            ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"].iter().all(|it| schema.get(it).is_none());
        let Some(declared) = schema["properties"].as_object().filter(|it| is_whole && !it.is_empty()) else {
            return Vec::new();
        };
        let unknown =
            rules.into_iter().flat_map(|rule| rule.fields_of("args")).filter(|name| !declared.contains_key(*name));
        let hint = |name| did_you_mean(name, declared.keys().map(String::as_str));
        unknown.map(|name| format!("`{name}` is not among the `parameters`{}", hint(name))).collect()
    }

    pub fn template(&mut self, path: &str, template: Option<&Template>, variables: &[&str]) {
        self.rules(path, template.into_iter().flat_map(Template::rules), variables);
    }

    pub fn settings(&mut self, path: &str, settings: &Settings, variables: &[&str]) {
        for (name, setting) in settings {
            if let Setting::Text(text) = setting {
                self.template(&format!("{path}.{name}"), Some(text), variables);
            }
        }
    }

    pub fn headers(&mut self, path: &str, headers: &Settings, variables: &[&str]) {
        self.settings(path, headers, variables);
        headers.keys().for_each(|name| self.header(&format!("{path}.{name}"), name));
    }

    /// For one that is sent.
    pub fn header(&mut self, path: &str, name: &str) {
        self.header_name(path, name);
        self.unless(!is_own_header(name), path, "Leasehold sets this header itself");
    }
}
