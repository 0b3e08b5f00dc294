//! The tool list that a model sees: the agent's tools, the agents it may spawn, and a few actions. It is fixed for
//! each version that the task runs, since caches and signed reasoning are bound to it.

use leasehold_base::json;
use leasehold_definitions::agent::ModelAction;
use leasehold_engine::{model::history::StepRecord, policy::gate::Gate};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::parameters::{as_object, plain_root};

const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    /// As the model knows it.
    pub name: String,
    pub description: String,
    pub parameters: Value,
    pub route: Route,
    /// Arguments are always an object, so any other kind of value travels in this field of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrapped_in: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Tool(String),
    Spawn(String),
    Action(ModelAction),
}

fn is_fit_name(name: &str) -> bool {
    fit_name(name) == name
}

/// What every provider takes as the name of a tool.
pub fn fit_name(name: &str) -> String {
    let fit = name.chars().take(MAX_NAME_BYTES).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    Some(fit.collect::<String>()).filter(|name| !name.is_empty()).unwrap_or_else(|| "_".into())
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    offers: T,
}

pub fn log_entry(offers: &[Offer]) -> Value {
    json::to_value(&Entry { offers })
}

/// The last list in the log of these steps.
pub fn logged(steps: &[StepRecord]) -> Option<Vec<Offer>> {
    let mut entries = steps.iter().rev().flat_map(|step| &step.log);
    Some(entries.find(|entry| entry.text().starts_with(r#"{"offers":"#))?.read::<Entry<_>>()?.offers)
}

pub fn list(gate: &Gate, has_files: bool) -> Vec<Offer> {
    let (Gate { agent, catalog, owner }, tools) = (*gate, gate.offers_with(has_files));
    let mut offers = Offers::default();
    // Names that are fit as they are go first, so that a mapped name never displaces one.
    let (fit, unfit): (Vec<_>, Vec<_>) = tools.iter().partition(|tool| is_fit_name(tool.name));
    for tool in fit.into_iter().chain(unfit) {
        offers.add(tool.name, tool.description, tool.parameters.clone(), Route::Tool(tool.name.to_string()), None);
    }
    for name in &agent.spawns {
        let Some((_, child)) = catalog.agent(name).filter(|(_, child)| owner.permit(child.permission.as_ref())) else {
            continue;
        };
        let description = format!("Hands work to the agent `{name}` and returns its output. {}", child.description);
        let anything = json!({"description": "What the agent is to do."});
        let (parameters, wrapper) =
            as_object(child.input_schema.as_ref().map_or(&anything, |schema| schema.source()), "input");
        offers.add(name, description.trim_end(), parameters, Route::Spawn(name.to_string()), wrapper);
    }
    for action in agent.model_actions() {
        let one = |name: &str, schema: Value| {
            (json!({"type": "object", "required": [name], "properties": {name: schema}}), None)
        };
        let text = || json!({"type": "string"});
        let (description, (parameters, wrapper)) = match action {
            ModelAction::AskUser => {
                ("Asks the user for something that you need and cannot look up.", one("question", text()))
            }
            ModelAction::Handoff => {
                ("Hands the whole task to a person, when you cannot complete it.", one("reason", text()))
            }
            ModelAction::Refuse => ("Declines a task that should not be done.", one("reason", text())),
            ModelAction::Plan => (
                "States your plan. Do so before acting, and when it changes.",
                one("steps", json!({"type": "array", "items": text()})),
            ),
            ModelAction::Sleep => ("Waits for a duration such as 30s, 10m or 2h.", one("duration", text())),
            ModelAction::WaitSignal => {
                ("Waits for the signal of that name and returns its payload.", one("name", text()))
            }
            ModelAction::Finish => {
                let anything = json!({});
                (
                    "Ends the task with its result. Call it alone.",
                    as_object(agent.output_schema.as_ref().map_or(&anything, |schema| schema.source()), "output"),
                )
            }
        };
        offers.add(action.as_str(), description, parameters, Route::Action(action), wrapper);
    }
    offers.0
}

#[derive(Default)]
struct Offers(Vec<Offer>);

impl Offers {
    fn add(&mut self, name: &str, description: &str, parameters: Value, route: Route, wrapped_in: Option<&str>) {
        let fit = fit_name(name);
        let numbered = (2..).map(|n: u32| format!("{}_{n}", &fit[..fit.len().min(MAX_NAME_BYTES - 5)]));
        let name =
            std::iter::once(fit.clone()).chain(numbered).find(|name| self.0.iter().all(|offer| offer.name != *name));
        let (name, description, wrapped_in) = (name.unwrap_or(fit), description.into(), wrapped_in.map(Into::into));
        self.0.push(Offer { name, description, parameters: plain_root(&parameters), route, wrapped_in });
    }
}
