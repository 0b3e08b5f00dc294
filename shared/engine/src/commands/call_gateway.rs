//! A caller whose own loop runs elsewhere calls a tool or an agent through a gateway.

use leasehold_base::{
    id::{Name, did_you_mean},
    json::{self, empty_object},
    payload::Payload,
    refusal::Refusal,
};
use leasehold_definitions::{agent::Agent, catalog::Catalog, definition::Kind, gateway::Gateway};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{lifecycle::builder::TaskBuilder, transition::Context};
use crate::{
    access::{Principal, Role},
    model::{change::NewTask, spec::TaskSpec, task::Task},
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GatewayCall {
    /// Or one of the gateway's agents.
    pub tool: String,
    #[serde(default = "empty_object")]
    pub arguments: Value,
}

/// A gateway's current version.
#[derive(Clone, Copy)]
pub struct OpenGateway<'a> {
    pub name: &'a Name,
    version: u32,
    pub definition: &'a Gateway,
}

impl<'a> OpenGateway<'a> {
    pub fn find(name: &'a Name, catalog: &'a Catalog) -> Result<Self, Refusal> {
        if let Some(unreadable) = catalog.unreadable(Kind::Gateway, name, None) {
            return Err(unreadable.into());
        }
        let (version, definition) = catalog.gateway(name).ok_or_else(|| Refusal::not_found("gateway"))?;
        Ok(Self { name, version, definition })
    }
}

/// Arguments are always an object. So the input of an agent that takes anything else is their field `input`.
pub fn wraps_input(agent: &Agent) -> bool {
    agent.input_schema.as_ref().and_then(|schema| schema.source().get("type")).is_some_and(|kind| kind != "object")
}

impl GatewayCall {
    /// An agent counts as a write.
    pub fn may_write(&self, gateway: OpenGateway, catalog: &Catalog) -> bool {
        let is_tool = gateway.definition.tools.iter().any(|name| **name == self.tool);
        !is_tool || catalog.tool(&self.tool).is_none_or(|(_, tool)| tool.risk.is_write())
    }

    /// The same for all calls that ask for the same, however their arguments are spelled.
    pub fn digest(&self, gateway: &Name) -> String {
        json::digest(&(gateway, &self.tool, json::canonical(&self.arguments)))
    }

    /// `untrusted` is what the caller has lately read. Whether they may use a tool is left to the gate.
    pub fn admit(
        &self,
        (by, untrusted): (&Principal, Vec<Name>),
        gateway: OpenGateway,
        traceparent: Option<String>,
        cx: Context,
    ) -> Result<NewTask, Refusal> {
        by.require(Role::Member)?;
        let (Gateway { tools, agents, .. }, input) = (gateway.definition, json::to_value(self));
        json::admit(&input).map_err(|why| Refusal::invalid("invalid_body", why))?;
        let spec = TaskSpec { gateway: Some(gateway.name.clone()), traceparent, ..TaskSpec::default() };
        let mut builder = if agents.iter().any(|name| **name == self.tool) {
            let is_wrapped = cx.catalog.agent(&self.tool).is_some_and(|(_, agent)| wraps_input(agent));
            let input = if is_wrapped { &self.arguments["input"] } else { &self.arguments };
            TaskBuilder::checked((&self.tool, None), input, &by.tenant, &by.user, spec, cx)?
        } else if let Some(name) =
            Gateway::agent_name(gateway.name).filter(|_| tools.iter().any(|it| **it == self.tool))
        {
            let (agent, input) = ((name, gateway.version, gateway.definition.as_agent()), Payload::of(&input));
            let mask = cx.catalog.tool(&self.tool).map(|(_, tool)| tool.mask.under("arguments")).unwrap_or_default();
            TaskBuilder::new(agent, &by.tenant, &by.user, TaskSpec { input, mask, ..spec }, cx)?
        } else {
            let tool = json::cut(&self.tool, 128);
            let hint = did_you_mean(&tool, tools.iter().chain(agents).map(|name| &**name));
            return Err(Refusal::invalid("unknown_tool", format!("the gateway has no tool `{tool}`{hint}")));
        };
        builder.task.progress.untrusted.extend(untrusted);
        Ok(builder.complete(Some(by.actor_in(&by.tenant))))
    }
}

impl Task {
    /// What the caller of a gateway learns from it. The result of a single call says nothing of what that call
    /// inherited, and counting it would keep a user's reads fresh for as long as they went on calling.
    pub fn untrusted_in_output(&self, catalog: &Catalog) -> Vec<Name> {
        let mut read: Vec<_> = self
            .progress
            .untrusted
            .iter()
            .filter(|_| self.spec.gateway.is_some() && !self.spec.shadow)
            .cloned()
            .collect();
        let agent = || catalog.agent_at(&self.agent, self.agent_version);
        if !read.is_empty() && agent().is_some_and(|agent| agent.planner.is_single_call) {
            // Under a business key, the result may be another tool's.
            let sources = catalog.tools_sharing_keys(&json::text(&self.spec.input.parse()["tool"]));
            read.retain(|tool| sources.iter().any(|source| *source == **tool));
        }
        read
    }
}
