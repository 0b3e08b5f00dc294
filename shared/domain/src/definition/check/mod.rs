//! What makes a definition unusable although it parses: missing parts, unknown names, rules that read too much.

mod agent;
mod tool;

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Definition, Kind,
    mcp::McpServer,
    model::Model,
    schedule::Schedule,
    secret::{Setting, Settings},
    webhook::{self, Webhook},
};
use crate::{
    announcement::KINDS,
    id::{Name, did_you_mean},
    json,
    rule::Rule,
    template::Template,
    time::Span,
};

pub(super) type Definitions = BTreeMap<(Kind, Name), Definition>;

#[derive(PartialEq)]
pub(super) struct Finding {
    /// Dotted, inside the definition.
    pub path: String,
    pub message: String,
    /// The definition works, though probably not as was meant.
    pub is_warning: bool,
}

/// `unreadable` are further definitions that exist, and of which nothing more is known.
pub(super) fn findings(
    name: &Name,
    definition: &Definition,
    all: &Definitions,
    unreadable: &BTreeSet<(Kind, Name)>,
    is_applied: bool,
) -> Vec<Finding> {
    let mut check = Check { all, unreadable, is_applied, found: Vec::new() };
    match definition {
        Definition::Model(model) => check.model(model),
        Definition::McpServer(server) => check.mcp_server(name, server),
        Definition::Tool(tool) => check.tool(tool),
        Definition::Agent(agent) => check.agent(agent),
        Definition::Schedule(schedule) => check.schedule(schedule),
        Definition::Webhook(webhook) => check.webhook(webhook),
    }
    check.found
}

const TASK: &[&str] = &["input", "tenant", "user"];

struct Check<'a> {
    all: &'a Definitions,
    unreadable: &'a BTreeSet<(Kind, Name)>,
    /// Whether the definition is in the files, or only stored.
    is_applied: bool,
    found: Vec<Finding>,
}

impl<'a> Check<'a> {
    fn unless(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if !holds {
            self.found.push(Finding { path: path.into(), message: message.into(), is_warning: false });
        }
    }

    fn warn_if(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if holds {
            self.found.push(Finding { path: path.into(), message: message.into(), is_warning: true });
        }
    }

    fn plain_text(&mut self, path: &str, text: &str) {
        self.warn_if(text.contains("${{"), path, "is not a template, so `${{ … }}` in it is passed on as it is");
    }

    fn not_zero(&mut self, path: &str, span: Span) {
        self.unless(!span.get().is_zero(), path, "must be more than zero");
    }

    fn header_name(&mut self, path: &str, name: &str) {
        let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        self.unless(is_token, path, "not a header name");
    }

    fn known(&mut self, path: &str, kind: Kind, name: &Name) -> Option<&'a Definition> {
        let found = self.all.get(&(kind, name.clone()));
        if found.is_none() && !self.unreadable.contains(&(kind, name.clone())) {
            let others = self.all.keys().filter(|(other, _)| *other == kind).map(|(_, name)| &**name);
            self.unless(false, path, format!("unknown {kind} `{name}`{}", did_you_mean(name, others)));
        }
        found
    }

    fn rules<'r>(&mut self, path: &str, rules: impl IntoIterator<Item = &'r Rule>, variables: &[&str]) {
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
    fn conditions<'r>(&mut self, path: &str, rules: impl IntoIterator<Item = &'r Rule>, variables: &[&str]) {
        for rule in rules {
            self.rules(path, [rule], variables);
            let is_constant = rule.reads().next().is_none() && rule.unknown_functions().next().is_none();
            if let Some(Err(message)) = is_constant.then(|| rule.holds(&[])) {
                self.unless(false, path, message);
            }
        }
    }

    /// For a variable that always has just these fields.
    fn fields<'r>(&mut self, path: &str, rules: impl IntoIterator<Item = &'r Rule>, variable: &str, known: &[&str]) {
        for field in rules.into_iter().flat_map(|rule| rule.fields_of(variable)) {
            let message = format!("`{variable}.{field}` does not exist here; `{variable}` has {}", known.join(", "));
            self.unless(known.contains(&field), path, message);
        }
    }

    fn template(&mut self, path: &str, template: Option<&Template>, variables: &[&str]) {
        self.rules(path, template.into_iter().flat_map(Template::rules), variables);
    }

    fn settings(&mut self, path: &str, settings: &Settings, variables: &[&str]) {
        for (name, setting) in settings {
            if let Setting::Text(text) = setting {
                self.template(&format!("{path}.{name}"), Some(text), variables);
            }
        }
    }

    fn headers(&mut self, path: &str, headers: &Settings, variables: &[&str]) {
        self.settings(path, headers, variables);
        for name in headers.keys() {
            let (path, lower) = (format!("{path}.{name}"), name.to_ascii_lowercase());
            self.header_name(&path, name);
            let is_ours = ["host", "content-length", "transfer-encoding", "idempotency-key"].contains(&&*lower)
                || ["leasehold-", "webhook-"].iter().any(|prefix| lower.starts_with(prefix));
            self.unless(!is_ours, &path, "Leasehold sets this header itself");
        }
    }

    fn model(&mut self, model: &Model) {
        self.headers("headers", &model.headers, TASK);
        self.not_zero("idle_timeout", model.idle_timeout);
        self.unless(model.context_tokens != Some(0), "context_tokens", "must be more than zero");
        self.plain_text("params", &json::encode(&model.params));
        for key in model.api.own_params() {
            let message = "Leasehold sets this itself, so the value here is not sent";
            self.warn_if(model.params.contains_key(*key), &format!("params.{key}"), message);
        }
    }

    fn mcp_server(&mut self, name: &Name, server: &McpServer) {
        self.plain_text("command", &server.command.concat());
        self.unless(server.command.is_empty() == server.url.is_some(), "", "needs either `command` or `url`");
        self.unless(server.url.is_none() || server.env.is_empty(), "env", "goes with `command`");
        self.unless(server.url.is_some() || server.headers.is_empty(), "headers", "goes with `url`");
        self.settings("env", &server.env, &["tenant"]);
        self.headers("headers", &server.headers, &["tenant"]);
        if let Some(Err(message)) = server.import.as_ref().map(|import| import.tool(name, "any")) {
            self.unless(false, "import", message);
        }
    }

    fn webhook(&mut self, webhook: &Webhook) {
        self.headers("headers", &webhook.headers, &["tenant"]);
        self.not_zero("timeout", webhook.timeout);
        for (index, pattern) in webhook.events.iter().enumerate() {
            let message = format!("`{pattern}` matches none of {}", KINDS.join(", "));
            self.unless(KINDS.iter().any(|kind| webhook::matches(pattern, kind)), &format!("events.{index}"), message);
        }
    }

    fn schedule(&mut self, schedule: &Schedule) {
        let schema = match self.known("agent", Kind::Agent, &schedule.agent) {
            Some(Definition::Agent(agent)) => agent.input_schema.as_ref(),
            _ => None,
        };
        self.unless(schedule.ever_occurs(), "cron", "names a day that never comes");
        self.plain_text("input", &schedule.input.to_string());
        let input = &schedule.input;
        if let Err(message) = json::admit(input).and(schema.map_or(Ok(()), |schema| schema.check(input))) {
            self.unless(false, "input", message);
        }
    }
}
