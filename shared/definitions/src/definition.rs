//! One definition of any kind, and the form in which it is stored.

use leasehold_base::{id::Name, json, word_enum};

use crate::{
    agent::Agent,
    allowance::Allowance,
    channel::Channel,
    gateway::Gateway,
    mcp::McpServer,
    model::Model,
    schedule::Schedule,
    secret::{Secret, Setting},
    tool::Tool,
    webhook::Webhook,
};

word_enum! {
    pub enum Kind {
        Model,
        McpServer,
        Tool,
        Agent,
        Schedule,
        Webhook,
        Allowance,
        Channel,
        Gateway,
    }
}

#[derive(Clone, Debug)]
pub enum Definition {
    Model(Box<Model>),
    McpServer(Box<McpServer>),
    Tool(Box<Tool>),
    Agent(Box<Agent>),
    Schedule(Box<Schedule>),
    Webhook(Box<Webhook>),
    Allowance(Box<Allowance>),
    Channel(Box<Channel>),
    Gateway(Box<Gateway>),
}

impl Definition {
    pub fn decode(kind: Kind, body: &str) -> serde_json::Result<Self> {
        match kind {
            Kind::Model => serde_json::from_str(body).map(Self::Model),
            Kind::McpServer => serde_json::from_str(body).map(Self::McpServer),
            Kind::Tool => serde_json::from_str(body).map(Self::Tool),
            Kind::Agent => serde_json::from_str(body).map(Self::Agent),
            Kind::Schedule => serde_json::from_str(body).map(Self::Schedule),
            Kind::Webhook => serde_json::from_str(body).map(Self::Webhook),
            Kind::Allowance => serde_json::from_str(body).map(Self::Allowance),
            Kind::Channel => serde_json::from_str(body).map(Self::Channel),
            Kind::Gateway => serde_json::from_str(body).map(Self::Gateway),
        }
    }

    /// The stored form. Two definitions are the same version if this is the same.
    pub fn encode(&self) -> String {
        match self {
            Self::Model(model) => json::encode(model),
            Self::McpServer(server) => json::encode(server),
            Self::Tool(tool) => json::encode(tool),
            Self::Agent(agent) => json::encode(agent),
            Self::Schedule(schedule) => json::encode(schedule),
            Self::Webhook(webhook) => json::encode(webhook),
            Self::Allowance(allowance) => json::encode(allowance),
            Self::Channel(channel) => json::encode(channel),
            Self::Gateway(gateway) => json::encode(gateway),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Model(_) => Kind::Model,
            Self::McpServer(_) => Kind::McpServer,
            Self::Tool(_) => Kind::Tool,
            Self::Agent(_) => Kind::Agent,
            Self::Schedule(_) => Kind::Schedule,
            Self::Webhook(_) => Kind::Webhook,
            Self::Allowance(_) => Kind::Allowance,
            Self::Channel(_) => Kind::Channel,
            Self::Gateway(_) => Kind::Gateway,
        }
    }

    /// A key that it sets and that the release which stored format 1 does not know. That release fails every request
    /// once such a definition is stored. For the same reason a newer key is stored only when it is set.
    pub fn key_after_format_1(&self) -> Option<&'static str> {
        match self {
            _ if self.secrets().into_iter().any(Secret::is_token) => Some("oauth"),
            Self::Tool(tool) => tool.key_after_format_1(),
            Self::McpServer(server) => {
                Tool::imported(server.import.as_ref()?, &Name::default_queue(), "").ok()?.key_after_format_1()
            }
            Self::Schedule(schedule) => (!schedule.user.fits_format_1()).then_some("user"),
            Self::Agent(agent) if agent.planner.app.is_some() => Some("planner.app"),
            Self::Agent(agent) if agent.planner.shadow => Some("planner.shadow"),
            Self::Agent(agent) if agent.accept_reads().next().is_some() => Some("accept"),
            Self::Agent(agent) if agent.memory => Some("memory"),
            Self::Agent(agent) if !agent.mask.is_empty() => Some("mask"),
            Self::Agent(agent) if agent.planner.messages => Some("planner.messages"),
            Self::Agent(agent) if !agent.planner.fallback.is_empty() => Some("planner.fallback"),
            Self::Agent(agent) => agent.retry.key_after_format_1(),
            Self::Webhook(webhook) => webhook.key_after_format_1(),
            Self::Allowance(_) => Some("allowances"),
            Self::Channel(_) => Some("channels"),
            Self::Gateway(_) => Some("gateways"),
            Self::Model(_) => None,
        }
    }

    /// Every secret that it refers to.
    pub fn secrets(&self) -> Vec<&Secret> {
        let (own, settings): (_, Vec<_>) = match self {
            Self::Model(model) => (&model.api_key, vec![&model.headers]),
            Self::McpServer(server) => (&None, vec![&server.env, &server.headers]),
            Self::Tool(tool) => {
                let lookup = tool.lookup.iter().map(|lookup| &lookup.headers);
                (&tool.signing_secret, tool.http.iter().map(|http| &http.headers).chain(lookup).collect())
            }
            Self::Agent(agent) => {
                (&agent.planner.signing_secret, agent.planner.http.iter().map(|http| &http.headers).collect())
            }
            Self::Schedule(_) | Self::Allowance(_) | Self::Gateway(_) => (&None, Vec::new()),
            Self::Channel(channel) => return channel.secrets(),
            Self::Webhook(webhook) => (&webhook.signing_secret, vec![&webhook.headers]),
        };
        let in_settings =
            settings.into_iter().flat_map(|settings| settings.values()).filter_map(|setting| match setting {
                Setting::Secret(secret) => Some(secret),
                Setting::Text(_) => None,
            });
        let url = if let Self::Webhook(webhook) = self { webhook.secret_url() } else { None };
        own.iter().chain(in_settings).chain(url).collect()
    }
}
