//! The tools that a gateway lists to an MCP client: those that its caller may use.

use leasehold_base::id::Name;
use leasehold_definitions::{
    agent::Agent,
    gateway::RESULT_TOOL,
    tool::{Risk, Tool},
};
use leasehold_engine::commands::wraps_input;
use rmcp::model::{Tool as Offer, ToolAnnotations};
use serde_json::{Value, json};

use super::caller::GatewayCaller;

/// `only` narrows it to one name.
pub(super) fn of(caller: &GatewayCaller, only: Option<&str>) -> Vec<Offer> {
    let (gateway, catalog, grants) = (caller.gateway().definition, &caller.by.catalog, &caller.by.principal.grants);
    let is_wanted = |name: &&Name| only.is_none_or(|only| ***name == *only);
    let tools = gateway.tools.iter().filter(is_wanted).filter_map(|name| Some((name, catalog.tool(name)?.1)));
    let tools = tools.filter(|(_, tool)| grants.permit(tool.permission.as_ref()));
    let agents = gateway.agents.iter().filter(is_wanted).filter_map(|name| Some((name, catalog.agent(name)?.1)));
    let agents = agents.filter(|(_, agent)| grants.permit(agent.permission.as_ref()));
    let own = only.is_none_or(|only| only == RESULT_TOOL).then(result_tool);
    tools.map(of_tool).chain(agents.map(of_agent)).chain(own).collect()
}

fn offer(name: &str, description: [&str; 2], schema: &Value, annotations: ToolAnnotations) -> Offer {
    // MCP takes only a schema that says so itself, and the gate takes only objects.
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.insert("type".into(), "object".into());
    Offer::new(name.to_owned(), description.join("\n\n").trim().to_owned(), schema).annotate(annotations)
}

/// A write is destructive unless it is known only to add, which no definition says. Nor is one idempotent in MCP's
/// sense, which is for ever and by its arguments.
fn hints(is_write: bool) -> ToolAnnotations {
    ToolAnnotations::new().read_only(!is_write).destructive(is_write).idempotent(!is_write).open_world(true)
}

fn of_tool((name, tool): (&Name, &Tool)) -> Offer {
    let (description, is_write) =
        (if tool.description.is_empty() { name } else { &*tool.description }, tool.risk.is_write());
    let terms = match tool.risk {
        Risk::R0 | Risk::R1 => "",
        Risk::R2 | Risk::R3 => {
            "A person may have to approve the call. If the answer is `pending`, follow what it says."
        }
        Risk::R4 => "A person does this by hand. If the answer is `pending`, follow what it says.",
    };
    offer(name, [description, terms], tool.parameters().source(), hints(is_write))
}

fn of_agent((name, agent): (&Name, &Agent)) -> Offer {
    let schema = match agent.input_schema.as_ref().map(|schema| schema.source()) {
        Some(schema) if wraps_input(agent) => json!({"properties": {"input": schema}, "required": ["input"]}),
        Some(schema) => schema.clone(),
        None if agent.planner.model.is_some() => {
            json!({"properties": {"request": {"type": "string", "description": "What the agent is to do."}}})
        }
        None => json!({}),
    };
    let terms =
        format!("Runs the agent `{name}`, which may take a while. If the answer is `pending`, follow what it says.");
    offer(name, [&agent.description, &terms], &schema, hints(true))
}

fn result_tool() -> Offer {
    let description = "Waits again for a call whose answer was `pending`, and gives its result. It sends nothing.";
    let task_id = json!({"type": "string", "description": "From the pending answer."});
    let schema = json!({"properties": {"task_id": task_id}, "required": ["task_id"]});
    offer(RESULT_TOOL, [description, ""], &schema, hints(false).open_world(false))
}
