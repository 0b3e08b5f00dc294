//! What makes a definition unusable although it parses: missing parts, unknown names, rules that read too much.

mod agent;
pub(super) mod checker;
mod gateway;
mod policy;
mod tool;

use std::collections::BTreeSet;

use leasehold_base::{id::Name, json};

use self::checker::{Check, Definitions, Finding, TASK};
use crate::{
    definition::{Definition, Kind},
    mcp::McpServer,
    model::Model,
    schedule::Schedule,
    tool::Tool,
    webhook::{self, EVENT_TYPES, Webhook},
};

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
        Definition::Allowance(allowance) => check.allowance(allowance),
        Definition::Channel(channel) => check.channel(name, channel),
        Definition::Gateway(gateway) => check.gateway(name, gateway),
    }
    check.found
}

impl Check<'_> {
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
        if let Some(Err(message)) = server.import.as_ref().map(|import| Tool::imported(import, name, "any")) {
            self.unless(false, "import", message);
        }
    }

    fn webhook(&mut self, webhook: &Webhook) {
        self.headers("headers", &webhook.headers, &["tenant"]);
        self.not_zero("timeout", webhook.timeout);
        self.template("body", webhook.body.as_ref(), &["event"]);
        let fields = ["specversion", "id", "source", "type", "subject", "time", "tenant", "data"];
        self.fields("body", webhook.body.iter().flat_map(|body| body.rules()), "event", &fields);
        for (index, pattern) in webhook.events.iter().enumerate() {
            let message = format!("`{pattern}` matches none of {}", EVENT_TYPES.join(", "));
            self.unless(
                EVENT_TYPES.iter().any(|kind| webhook::matches(pattern, kind)),
                &format!("events.{index}"),
                message,
            );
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
        let names_no_file = leasehold_base::file::named_in(&input.to_string()).is_empty();
        self.unless(names_no_file, "input", "cannot name a file, since a file lasts only as long as its tasks");
        if let Err(message) = json::admit(input).and(schema.map_or(Ok(()), |schema| schema.check(input))) {
            self.unless(false, "input", message);
        }
    }
}
