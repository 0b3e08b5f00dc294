//! What makes a definition unusable although it parses: missing parts, unknown names, rules that read too much.

use std::collections::BTreeMap;

use super::{
    Definition, Kind,
    agent::Agent,
    mcp::McpServer,
    schedule::Schedule,
    secret::{Setting, Settings},
    shaping::Shaping,
    tool::{Risk, Tool},
    webhook::{self, Webhook},
    workflow::{StepKind, WorkflowStep},
};
use crate::{
    announcement::KINDS,
    id::{Name, did_you_mean},
    json,
    planner::workflow,
    rule::Rule,
    template::Template,
};

pub(super) type Definitions = BTreeMap<(Kind, Name), Definition>;

/// Each problem with the dotted path, inside the definition, that it is about.
pub(super) fn problems(name: &Name, definition: &Definition, all: &Definitions) -> Vec<(String, String)> {
    let mut check = Check { all, found: Vec::new() };
    match definition {
        Definition::Model(model) => check.headers("headers", &model.headers, TASK),
        Definition::McpServer(server) => check.mcp_server(name, server),
        Definition::Tool(tool) => check.tool(tool),
        Definition::Agent(agent) => check.agent(agent),
        Definition::Schedule(schedule) => check.schedule(schedule),
        Definition::Webhook(webhook) => check.webhook(webhook),
    }
    check.found
}

const TASK: &[&str] = &["input", "tenant", "user"];
const CALL: &[&str] = &["input", "tenant", "user", "args", "call"];
const LOOKUP: &[&str] = &["input", "tenant", "user", "args", "call", "response"];
const UNDO: &[&str] = &["input", "tenant", "user", "args", "call", "result"];
const ACCEPT: &[&str] = &["input", "tenant", "user", "output", "calls"];
const STEP: &[&str] = &["input", "tenant", "user", "steps"];
const ITEM: &[&str] = &["input", "tenant", "user", "steps", "item"];

struct Check<'a> {
    all: &'a Definitions,
    found: Vec<(String, String)>,
}

impl<'a> Check<'a> {
    fn unless(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if !holds {
            self.found.push((path.into(), message.into()));
        }
    }

    fn known(&mut self, path: &str, kind: Kind, name: &Name) -> Option<&'a Definition> {
        let found = self.all.get(&(kind, name.clone()));
        if found.is_none() {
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
        for (variable, _) in rules.into_iter().flat_map(Rule::reads) {
            let message = format!("`{variable}` does not exist here; a rule can read {}", variables.join(", "));
            self.unless(variables.contains(&variable), path, message);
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
            let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            self.unless(is_token, &path, "not a header name");
            let is_ours = ["host", "content-length", "transfer-encoding", "idempotency-key"].contains(&&*lower)
                || ["leasehold-", "webhook-"].iter().any(|prefix| lower.starts_with(prefix));
            self.unless(!is_ours, &path, "Leasehold sets this header itself");
        }
    }

    fn mcp_server(&mut self, name: &Name, server: &McpServer) {
        self.unless(server.command.is_empty() == server.url.is_some(), "", "needs either `command` or `url`");
        self.unless(server.url.is_none() || server.env.is_empty(), "env", "goes with `command`");
        self.unless(server.url.is_some() || server.headers.is_empty(), "headers", "goes with `url`");
        self.settings("env", &server.env, &["tenant"]);
        self.headers("headers", &server.headers, &["tenant"]);
        if let Some(Err(message)) = server.import.as_ref().map(|import| import.tool(name, "any")) {
            self.unless(false, "import", message);
        }
    }

    fn tool(&mut self, tool: &Tool) {
        let transports = usize::from(tool.http.is_some()) + usize::from(tool.mcp.is_some());
        self.unless(transports == 1 || (transports == 0 && tool.risk == Risk::R4), "", "needs either `http` or `mcp`");
        self.unless(tool.risk != Risk::R1 || tool.permission.is_some(), "risk", "R1 needs `permission`");
        let has_approver = tool.approval.permission.is_some();
        self.unless(tool.risk != Risk::R3 || has_approver, "risk", "R3 needs `approval.permission`");
        self.unless(tool.risk == Risk::R2 || tool.approval.auto.is_none(), "approval.auto", "is for R2 only");
        let write_only = [
            ("lookup", tool.lookup.is_some()),
            ("business_key", tool.business_key.is_some()),
            ("compensate", tool.compensate.is_some()),
        ];
        for (key, is_set) in write_only {
            self.unless(!is_set || tool.risk.is_write(), key, "is for writes, which have risk R2 or above");
        }
        let limit = Shaping::MAX_BYTES;
        self.unless((1..=limit).contains(&tool.result.max_bytes), "result.max_bytes", format!("is from 1 to {limit}"));
        self.unless(!tool.timeout.get().is_zero(), "timeout", "must be more than zero");
        let declared = tool.parameters().source()["properties"].as_object().filter(|declared| !declared.is_empty());
        let urls = tool
            .http
            .iter()
            .map(|http| ("http.url", &http.url))
            .chain(tool.lookup.iter().map(|lookup| ("lookup.url", &lookup.url)));
        for ((path, url), declared) in urls.filter_map(|url| Some((url, declared?))) {
            for name in url.arguments() {
                let hint = did_you_mean(name, declared.keys().map(String::as_str));
                self.unless(declared.contains_key(name), path, format!("`{name}` is not among the `parameters`{hint}"));
            }
        }
        self.rules("allow", &tool.allow, CALL);
        self.rules("approval.auto", &tool.approval.auto, CALL);
        self.rules("business_key", &tool.business_key, CALL);
        self.template("approval.impact", tool.approval.impact.as_ref(), CALL);
        if let Some(http) = &tool.http {
            self.headers("http.headers", &http.headers, CALL);
            self.template("http.body", http.body.as_ref(), CALL);
        }
        if let Some(mcp) = &tool.mcp {
            self.known("mcp.server", Kind::McpServer, &mcp.server);
            self.unless(tool.signing_secret.is_none(), "signing_secret", "goes with `http`");
        }
        if let Some(lookup) = &tool.lookup {
            self.headers("lookup.headers", &lookup.headers, CALL);
            self.rules("lookup.found", [&lookup.found], LOOKUP);
            self.rules("lookup.result", &lookup.result, LOOKUP);
        }
        if let Some(compensate) = &tool.compensate {
            self.known("compensate.tool", Kind::Tool, &compensate.tool);
            self.template("compensate.with", compensate.with.as_ref(), UNDO);
        }
    }

    fn agent(&mut self, agent: &Agent) {
        let planner = &agent.planner;
        let kinds = [planner.model.is_some(), planner.http.is_some(), planner.workflow.is_some()];
        let is_one = kinds.into_iter().filter(|stated| *stated).count() == 1;
        self.unless(is_one, "planner", "needs exactly one of `model`, `http` and `workflow`");
        let for_model = planner.instructions.is_some() || planner.actions.is_some();
        self.unless(!for_model || planner.model.is_some(), "planner", "`instructions` and `actions` go with `model`");
        let is_signable = planner.signing_secret.is_none() || planner.http.is_some();
        self.unless(is_signable, "planner.signing_secret", "goes with `http`");
        self.unless(!agent.review_plans || planner.workflow.is_none(), "review_plans", "a workflow states no plan");
        if let Some(model) = &planner.model {
            self.known("planner.model", Kind::Model, model);
        }
        if let Some(endpoint) = &planner.http {
            self.headers("planner.http.headers", &endpoint.headers, TASK);
        }
        for (key, kind, names) in [("tools", Kind::Tool, &agent.tools), ("spawns", Kind::Agent, &agent.spawns)] {
            for (index, name) in names.iter().enumerate() {
                self.known(&format!("{key}.{index}"), kind, name);
                self.unless(
                    !names[..index].contains(name),
                    &format!("{key}.{index}"),
                    format!("`{name}` is listed twice"),
                );
            }
        }
        for (index, rule) in agent.accept.iter().enumerate() {
            self.rules(&format!("accept.{index}"), [rule], ACCEPT);
        }
        let steps = planner.workflow.as_deref().unwrap_or_default();
        (0..steps.len()).for_each(|index| self.workflow_step(agent, steps, index));
    }

    fn workflow_step(&mut self, agent: &Agent, steps: &[WorkflowStep], index: usize) {
        let at = |key: &str| format!("planner.workflow.{index}.{key}");
        let (step, earlier) = (&steps[index], &steps[..index]);
        let names = |steps: &[WorkflowStep], id: &str| steps.iter().any(|step| step.id.as_deref() == Some(id));
        self.unless(!step.id.as_ref().is_some_and(|id| names(earlier, id)), &at("id"), "an earlier step has this id");
        match step.kind() {
            Err(message) => self.unless(false, &at(""), message),
            Ok(StepKind::Call(tool)) => {
                let is_listed = self.known(&at("call"), Kind::Tool, tool).is_none() || agent.tools.contains(tool);
                self.unless(is_listed, &at("call"), format!("`{tool}` is not in the agent's `tools`"));
            }
            Ok(StepKind::Agent(child)) => drop(self.known(&at("agent"), Kind::Agent, child)),
            Ok(StepKind::Finish(_)) => self.unless(step.for_each.is_none(), &at("for_each"), "a task finishes once"),
            Ok(kind) => {
                workflow::check_literal_wait(step, kind).unwrap_or_else(|message| self.unless(false, &at(""), message))
            }
        }
        let takes_with = step.call.is_some() || step.agent.is_some();
        self.unless(step.with.is_none() || takes_with, &at("with"), "goes with `call` or `agent`");
        self.unless(step.timeout.is_none() || step.wait_signal.is_some(), &at("timeout"), "goes with `wait_signal`");
        self.unless(step.schema.is_none() || step.ask_user.is_some(), &at("schema"), "goes with `ask_user`");

        let lists = step.for_each.iter().flat_map(|items| items.0.rules()).map(|rule| ("for_each", rule));
        for (key, rule) in step.item_rules().into_iter().chain(lists) {
            self.rules(&at(key), [rule], if step.for_each.is_some() && key != "for_each" { ITEM } else { STEP });
            for id in
                rule.reads().filter_map(|(variable, id)| id.filter(|id| variable == "steps" && !names(earlier, id)))
            {
                let message = match names(steps, id) {
                    true => format!("the step `{id}` has not run yet: a step can read only earlier ones"),
                    false => format!(
                        "unknown step `{id}`{}",
                        did_you_mean(id, earlier.iter().filter_map(|s| s.id.as_deref()))
                    ),
                };
                self.unless(false, &at(key), message);
            }
        }
    }

    fn webhook(&mut self, webhook: &Webhook) {
        self.headers("headers", &webhook.headers, &["tenant"]);
        self.unless(!webhook.timeout.get().is_zero(), "timeout", "must be more than zero");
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
        let input = &schedule.input;
        if let Err(message) = json::admit(input).and(schema.map_or(Ok(()), |schema| schema.check(input))) {
            self.unless(false, "input", message);
        }
    }
}
