//! A gateway offers tools and agents to callers whose own loop runs elsewhere.

use std::sync::OnceLock;

use leasehold_base::{id::Name, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agent::Agent;

/// The tool with which an MCP client waits again.
pub const RESULT_TOOL: &str = "leasehold_result";
/// Goes before a gateway's name in that of the agent whose tasks are its calls.
pub const AGENT_PREFIX: &str = "gateway.";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gateway {
    /// MCP clients give it to their model as the server's instructions.
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub tools: Vec<Name>,
    /// Each is offered as a tool, whose arguments are its input.
    #[serde(default)]
    pub agents: Vec<Name>,
    /// How long an MCP call is held open before it is answered as pending.
    #[serde(default = "default_wait")]
    pub wait: Span,
    /// For how long after a write has ended the same user's identical one gets the same task.
    #[serde(default = "default_dedupe")]
    pub dedupe: Span,
    /// For how long an untrusted result counts against the standing approvals of the user who got it.
    #[serde(default = "default_untrusted_for")]
    pub untrusted_for: Span,
    #[serde(default = "Name::default_queue")]
    pub queue: Name,
    /// How long the tasks of its tools' calls are kept after they end.
    pub retention: Option<Span>,
    #[serde(skip)]
    agent: OnceLock<Box<Agent>>,
}

/// Most MCP clients give up after a minute.
fn default_wait() -> Span {
    Span::secs(45)
}

fn default_dedupe() -> Span {
    Span::secs(600)
}

fn default_untrusted_for() -> Span {
    Span::secs(3600)
}

impl Gateway {
    pub const MAX_WAIT: Span = Span::secs(300);

    /// Nothing if the name is too long.
    pub fn agent_name(name: &Name) -> Option<Name> {
        format!("{AGENT_PREFIX}{name}").parse().ok()
    }

    /// A call is an ordinary task of this agent, so it passes the same gate as any other.
    pub fn as_agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            let agent = json!({"planner": {}, "tools": self.tools, "queue": self.queue, "retention": self.retention});
            let mut agent: Box<Agent> = serde_json::from_value(agent).expect("a valid definition");
            agent.planner.is_single_call = true;
            agent
        })
    }
}
