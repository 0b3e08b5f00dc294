//! What a planner is asked.

use leasehold_base::{
    id::{Name, Tag, TaskId, Tenant, UserName},
    json::is_default,
    payload::Payload,
    time::Time,
};
use leasehold_definitions::{budget::Remaining, tool::Risk};
use serde::Serialize;
use serde_json::Value;

use super::observation::Observation;

#[derive(Clone, Debug, Serialize)]
pub struct Request<'a> {
    pub task: TaskFacts<'a>,
    pub step: u32,
    pub state: &'a Payload,
    pub log: Vec<&'a Payload>,
    /// How many entries `log` leaves out at its start.
    #[serde(skip_serializing_if = "is_default")]
    pub log_start: usize,
    /// The user's own code gets them with their times.
    #[serde(skip)]
    pub observations: Vec<Observation>,
    pub tools: Vec<ToolOffer<'a>>,
    pub remaining: Remaining,
}

/// All that the user's own code is sent for a step.
#[derive(Serialize)]
pub struct StepRequest<'a> {
    #[serde(flatten)]
    pub request: &'a Request<'a>,
    pub observations: Vec<Timed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<ThreadFacts<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memories: Option<Value>,
}

#[derive(Serialize)]
pub struct Timed<'a> {
    #[serde(flatten)]
    pub observation: &'a Observation,
    pub at: Option<Time>,
}

#[derive(Serialize)]
pub struct ThreadFacts<'a> {
    pub key: &'a Tag,
    /// Up to the one that began this turn, and the calls of the turns before. A planner that has said that it keeps
    /// its log keeps these too, and is sent none.
    pub messages: Value,
    pub calls: Value,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskFacts<'a> {
    pub id: TaskId,
    pub agent: &'a Name,
    pub tenant: &'a Tenant,
    pub user: &'a UserName,
    pub input: &'a Payload,
    #[serde(skip_serializing_if = "is_default")]
    pub shadow: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolOffer<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub parameters: &'a Value,
    pub risk: Risk,
}
