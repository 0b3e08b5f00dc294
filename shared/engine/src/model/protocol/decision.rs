//! What a planner may answer, and how much.

use leasehold_base::{
    fault::Failure,
    id::{FileId, Name, Tag},
    json::{self, empty_object},
    money::Money,
    payload::Payload,
    time::{Span, Time},
};
use leasehold_definitions::budget::Usage;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MAX_STATE_BYTES: usize = 256 << 10;
pub const MAX_LOG_BYTES: usize = 16 << 20;
pub const MAX_ACTION_BYTES: usize = 1 << 20;
pub const MAX_CALLS_PER_STEP: usize = 128;
pub const MAX_CHILDREN_PER_STEP: usize = 1000;

/// A planner's reply.
#[derive(Clone, Debug, Deserialize)]
pub struct Decision<A = Action> {
    pub action: A,
    #[serde(default, deserialize_with = "json::present")]
    pub state: Option<Value>,
    #[serde(default)]
    pub log_append: Option<Vec<Value>>,
    /// The first entry of the log that the planner wants in its next request. All of them, unless stated.
    pub log_from: Option<usize>,
    pub summary: Option<String>,
    pub usage: Option<Spent>,
    /// How many old results a model's context now shows in short, when that number has just risen.
    #[serde(skip)]
    pub shortened: Option<usize>,
    /// How long a model's streamed reply took to begin.
    #[serde(skip)]
    pub first_token: Option<Span>,
    /// The model that decided.
    #[serde(skip)]
    pub model: Option<Name>,
    /// The build of the app that decided.
    #[serde(skip)]
    pub build: Option<Tag>,
    /// How often the task had been steered when the planner was asked.
    #[serde(skip)]
    pub steers_heard: u32,
    /// What a model said to its user beside an action that does not end the task.
    #[serde(skip)]
    pub said: Option<String>,
    /// The turns up to this one, and a model's summary of them.
    #[serde(skip)]
    pub thread_summary: Option<(i32, String)>,
    /// What it takes to rebuild the request to a model.
    #[serde(skip)]
    pub prompt: Option<Payload>,
    /// The files that the action names, and that are not its task's.
    #[serde(skip)]
    pub foreign_files: Vec<FileId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<Money>,
}

impl std::ops::Add for Spent {
    type Output = Self;

    /// The cost is unknown if either's is.
    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost: self.cost.zip(other.cost).map(|(a, b)| a + b),
        }
    }
}

impl From<Spent> for Usage {
    fn from(Spent { input_tokens, output_tokens, cost }: Spent) -> Self {
        Self { input_tokens, output_tokens, known_cost: cost, unpriced: cost.is_none(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    CallTools {
        calls: Vec<Proposal>,
    },
    Continue,
    AskUser {
        question: String,
        schema: Option<Value>,
    },
    Plan {
        steps: Vec<Value>,
    },
    Sleep {
        duration: Option<Span>,
        until: Option<Time>,
    },
    WaitSignal {
        name: Name,
        timeout: Option<Span>,
    },
    Spawn {
        children: Vec<ChildRequest>,
        max_parallel: Option<usize>,
    },
    Finish {
        #[serde(default)]
        output: Value,
    },
    Handoff {
        #[serde(default)]
        reason: String,
    },
    Refuse {
        #[serde(default)]
        reason: String,
    },
    Fail {
        #[serde(default)]
        reason: String,
        /// Also starts a task that undoes this one's writes.
        #[serde(default)]
        compensate: bool,
    },
    /// A reply that could not be understood. It is recorded as a step, and the planner is told.
    #[serde(skip_deserializing)]
    Invalid {
        error: Failure,
    },
    /// The built-in compensation planner asks for a person.
    #[serde(skip_deserializing)]
    Escalate {
        reason: String,
    },
}

impl Action {
    pub fn invalid(code: &str, message: impl AsRef<str>) -> Self {
        Self::Invalid { error: Failure::new(code, message) }
    }

    /// Reads an action, or gives one that says what is wrong with it.
    pub fn from_value(action: &Value) -> Self {
        json::read_tagged(action).unwrap_or_else(|message| Self::invalid("invalid_action", message))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub tool: String,
    #[serde(default = "empty_object")]
    pub arguments: Value,
    #[serde(default, rename = "ref")]
    pub reference: Value,
    #[serde(default)]
    pub require_approval: bool,
}

impl Proposal {
    pub fn new(tool: &str, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments, reference: Value::Null, require_approval: false }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChildRequest {
    pub agent: String,
    #[serde(default = "empty_object")]
    pub input: Value,
}

impl Decision {
    pub fn new(action: Action) -> Self {
        Self {
            action,
            state: None,
            log_append: None,
            log_from: None,
            summary: None,
            usage: None,
            shortened: None,
            first_token: None,
            model: None,
            build: None,
            steers_heard: 0,
            said: None,
            thread_summary: None,
            prompt: None,
            foreign_files: Vec::new(),
        }
    }

    /// Reads an HTTP planner's reply. A bad action is the planner's to hear about; anything else is a fault.
    pub fn parse(bytes: &[u8]) -> Result<Self, serde_json::Error> {
        let text = json::repair(bytes);
        serde_json::from_str(&text).or_else(|_| {
            let Decision::<Value> { action, state, log_append, log_from, summary, usage, .. } =
                serde_json::from_str(&text)?;
            Ok(Self { state, log_append, log_from, summary, usage, ..Self::new(Action::from_value(&action)) })
        })
    }

    /// Checks every size and depth, given how long the log is already.
    pub(crate) fn check_size(&self, log_bytes: usize) -> Result<(), String> {
        let entries = self.log_append.as_deref().unwrap_or_default();
        let payloads = match &self.action {
            Action::CallTools { calls } => calls.iter().flat_map(|call| [&call.arguments, &call.reference]).collect(),
            Action::Spawn { children, .. } => children.iter().map(|child| &child.input).collect(),
            Action::Plan { steps } => steps.iter().collect(),
            Action::AskUser { schema, .. } => schema.iter().collect(),
            Action::Finish { output } => vec![output],
            _ => Vec::new(),
        };
        payloads.into_iter().chain(&self.state).try_for_each(json::admit)?;
        entries.iter().try_for_each(json::admit_wrapped)?;
        self.action.check_size()?;
        within("`state`", self.state.as_ref().map_or(0, json::size), MAX_STATE_BYTES)?;
        within("`log`", log_bytes + entries.iter().map(json::size).sum::<usize>(), MAX_LOG_BYTES)
    }
}

impl Action {
    pub(crate) fn check_size(&self) -> Result<(), String> {
        within("the action", json::size(self), MAX_ACTION_BYTES)
    }
}

fn within(what: &str, bytes: usize, max: usize) -> Result<(), String> {
    if bytes <= max { Ok(()) } else { Err(format!("{what} would be {bytes} bytes, and the limit is {max}")) }
}
