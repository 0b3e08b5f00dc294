//! Definitions: the agents, tools, models, MCP servers and schedules that serve a whole installation.

pub mod agent;
mod check;
pub mod file;
pub mod http;
pub mod mcp;
pub mod model;
pub mod pacing;
pub mod plan;
pub mod schedule;
pub mod secret;
pub mod shaping;
#[cfg(test)]
mod tests;
pub mod tool;
pub mod workflow;

use crate::{json, word_enum};

word_enum! {
    pub enum Kind {
        Model,
        McpServer,
        Tool,
        Agent,
        Schedule,
    }
}

#[derive(Clone, Debug)]
pub enum Definition {
    Model(Box<model::Model>),
    McpServer(Box<mcp::McpServer>),
    Tool(Box<tool::Tool>),
    Agent(Box<agent::Agent>),
    Schedule(Box<schedule::Schedule>),
}

impl Definition {
    pub fn decode(kind: Kind, body: &str) -> serde_json::Result<Self> {
        match kind {
            Kind::Model => serde_json::from_str(body).map(Self::Model),
            Kind::McpServer => serde_json::from_str(body).map(Self::McpServer),
            Kind::Tool => serde_json::from_str(body).map(Self::Tool),
            Kind::Agent => serde_json::from_str(body).map(Self::Agent),
            Kind::Schedule => serde_json::from_str(body).map(Self::Schedule),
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
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Model(_) => Kind::Model,
            Self::McpServer(_) => Kind::McpServer,
            Self::Tool(_) => Kind::Tool,
            Self::Agent(_) => Kind::Agent,
            Self::Schedule(_) => Kind::Schedule,
        }
    }
}
