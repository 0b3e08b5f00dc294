//! What is wrong with an agent or its workflow.

use leasehold_base::{id::did_you_mean, json::empty_object, schema::Schema};

use super::checker::{Check, TASK};
use crate::{
    agent::{Acceptance, Agent, ReadCheck},
    built_in::REMEMBER,
    definition::{Definition, Kind},
    workflow::{StepKind, WorkflowStep},
};

const ACCEPT: &[&str] = &["input", "tenant", "user", "output", "calls"];
const MAX_READ_CHECKS: usize = 16;
const STEP: &[&str] = &["input", "tenant", "user", "steps"];
const ITEM: &[&str] = &["input", "tenant", "user", "steps", "item"];

impl Check<'_> {
    pub(super) fn agent(&mut self, agent: &Agent) {
        let planner = &agent.planner;
        let kinds =
            [planner.model.is_some(), planner.app.is_some(), planner.http.is_some(), planner.workflow.is_some()];
        let is_one = kinds.into_iter().filter(|stated| *stated).count() == 1;
        self.unless(is_one, "planner", "needs exactly one of `model`, `app`, `http` and `workflow`");
        let for_model = planner.instructions.is_some() || planner.actions.is_some();
        self.unless(!for_model || planner.model.is_some(), "planner", "`instructions` and `actions` go with `model`");
        let is_signable = planner.signing_secret.is_none() || planner.http.is_some();
        self.unless(is_signable, "planner.signing_secret", "goes with `http`");
        self.unless(!agent.review_plans || planner.workflow.is_none(), "review_plans", "a workflow states no plan");
        self.not_zero("planner.timeout", planner.timeout());
        self.plain_text("planner.instructions", planner.instructions.as_deref().unwrap_or_default());
        if let Some(model) = &planner.model {
            self.known("planner.model", Kind::Model, model);
        }
        self.unless(planner.fallback.is_empty() || planner.model.is_some(), "planner.fallback", "goes with `model`");
        for (index, name) in planner.fallback.iter().enumerate() {
            let (path, mut earlier) =
                (format!("planner.fallback.{index}"), planner.model.iter().chain(&planner.fallback[..index]));
            self.known(&path, Kind::Model, name);
            self.unless(earlier.all(|model| model != name), &path, format!("`{name}` has been tried by then"));
        }
        if let Some(endpoint) = &planner.http {
            self.headers("planner.http.headers", &endpoint.headers, TASK);
            let has_placeholder = endpoint.url.0.as_str().contains("%7B") || endpoint.url.0.as_str().contains('{');
            self.warn_if(has_placeholder, "planner.http.url", "is not a template, so `{…}` in it is sent as it is");
        }
        self.mask(&agent.mask, agent.input_schema.as_ref());
        for (key, kind, names) in [("tools", Kind::Tool, &agent.tools), ("spawns", Kind::Agent, &agent.spawns)] {
            for (index, name) in names.iter().enumerate() {
                if !(agent.memory && kind == Kind::Tool && **name == *REMEMBER) {
                    self.known(&format!("{key}.{index}"), kind, name);
                }
                self.unless(
                    !names[..index].contains(name),
                    &format!("{key}.{index}"),
                    format!("`{name}` is listed twice"),
                );
            }
        }
        let message = format!("may make at most {MAX_READ_CHECKS} calls");
        self.unless(agent.accept_reads().count() <= MAX_READ_CHECKS, "accept", message);
        for (path, acceptance) in (0..).map(|index| format!("accept.{index}")).zip(&agent.accept) {
            match acceptance {
                Acceptance::Rule(rule) => self.conditions(&path, [rule], ACCEPT),
                Acceptance::Read(read) => self.read_check(&path, read),
            }
        }
        let steps = planner.workflow.as_deref().unwrap_or_default();
        (0..steps.len()).for_each(|index| self.workflow_step(agent, steps, index));
    }

    fn read_check(&mut self, path: &str, check: &ReadCheck) {
        if let Some(Definition::Tool(tool)) = self.known(&format!("{path}.call"), Kind::Tool, &check.call) {
            self.unless(!tool.risk.is_write(), &format!("{path}.call"), "must be a read, which has risk R0 or R1");
        }
        self.template(&format!("{path}.with"), check.with.as_ref(), ACCEPT);
        self.conditions(&format!("{path}.rule"), &check.rule, &["input", "tenant", "user", "output", "result"]);
    }

    /// A `with` that has no rule in it either always fits or never does.
    fn literal_with(&mut self, path: &str, step: &WorkflowStep, schema: Option<&Schema>) {
        let literal = match &step.with {
            Some(with) => with.rules().is_empty().then(|| with.render(&[]).ok()).flatten(),
            None => Some(empty_object()),
        };
        if let Some(Err(message)) = schema.zip(literal).map(|(schema, literal)| schema.check(&literal)) {
            let message = format!("never fits what it is given to: {message}");
            // A workflow that goes on after this error, or that may skip the step, does work. One that is not being
            // applied may be about to be, after its tool.
            let may_work = step.on_error.is_some() || step.condition.is_some() || !self.is_applied;
            self.warn_if(may_work, path, &message);
            self.unless(may_work, path, message);
        }
    }

    fn workflow_step(&mut self, agent: &Agent, steps: &[WorkflowStep], index: usize) {
        let at = |key: &str| format!("planner.workflow.{index}.{key}");
        let (step, earlier) = (&steps[index], &steps[..index]);
        let names = |steps: &[WorkflowStep], id: &str| steps.iter().any(|step| step.id.as_deref() == Some(id));
        self.unless(!step.id.as_ref().is_some_and(|id| names(earlier, id)), &at("id"), "an earlier step has this id");
        match step.kind() {
            Err(message) => self.unless(false, &at(""), message),
            Ok(StepKind::Call(tool)) => {
                let known = self.known(&at("call"), Kind::Tool, tool);
                if let Some(Definition::Tool(tool)) = known {
                    self.literal_with(&at("with"), step, Some(tool.parameters()));
                }
                let is_listed = known.is_none() || agent.tools.contains(tool);
                self.unless(is_listed, &at("call"), format!("`{tool}` is not in the agent's `tools`"));
            }
            Ok(StepKind::Agent(child)) => {
                if let Some(Definition::Agent(child)) = self.known(&at("agent"), Kind::Agent, child) {
                    self.literal_with(&at("with"), step, child.input_schema.as_ref());
                }
            }
            Ok(StepKind::Finish(_)) => self.unless(step.for_each.is_none(), &at("for_each"), "a task finishes once"),
            Ok(kind @ (StepKind::Sleep(written) | StepKind::WaitSignal(written) | StepKind::AskUser(written))) => {
                // One with no rule in it would fail every time.
                let wait = written.rules().is_empty().then(|| step.wait(kind, written.render(&[])?));
                if let Some(Err(message)) = wait {
                    self.unless(false, &at(""), message);
                }
            }
            Ok(StepKind::Set(_)) => {}
        }
        let takes_with = step.call.is_some() || step.agent.is_some();
        self.unless(step.with.is_none() || takes_with, &at("with"), "goes with `call` or `agent`");
        self.unless(step.timeout.is_none() || step.wait_signal.is_some(), &at("timeout"), "goes with `wait_signal`");
        self.unless(step.schema.is_none() || step.ask_user.is_some(), &at("schema"), "goes with `ask_user`");

        let is_last =
            |step: &WorkflowStep| step.finish.is_some() && step.condition.is_none() && step.on_error.is_none();
        self.warn_if(earlier.last().is_some_and(is_last), &at(""), "never runs, since the step before always finishes");
        let items = step.for_each.as_ref().map(|items| &items.0).filter(|items| items.rules().is_empty());
        let is_list = items.is_none_or(|items| items.render(&[]).is_ok_and(|items| items.is_array()));
        self.unless(is_list, &at("for_each"), "needs a list, or a rule that gives one");
        self.conditions(&at("if"), step.condition.iter().filter(|rule| rule.reads().next().is_none()), STEP);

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
}
