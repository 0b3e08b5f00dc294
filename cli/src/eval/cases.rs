//! A file of cases, as people write it.

use std::{collections::BTreeMap, num::NonZeroU8, path::PathBuf};

use anyhow::{Result, bail, ensure};
use leasehold_base::{
    id::{Name, Tag, Tenant, did_you_mean},
    json::{self, empty_object},
    time::Span,
};
use leasehold_definitions::{budget::Budget, catalog::Catalog, definition::Kind, rule::Rule};
use leasehold_engine::model::{
    protocol::CallStatus,
    review::{DecisionKind, ReviewKind},
    status::Status,
};
use leasehold_wire::task::SignalView;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Relative to this file.
    #[serde(default)]
    pub definitions: Vec<PathBuf>,
    /// A command that serves the HTTP planners on 127.0.0.1, at the port in `PORT`.
    #[serde(default)]
    pub serve: Vec<String>,
    /// A command that runs an app which dials out. Its own definitions count too.
    #[serde(default)]
    pub app: Vec<String>,
    pub tenant: Option<Tenant>,
    /// For one trial.
    pub timeout: Option<Span>,
    /// Tools whose every call needs a person's approval, whatever the definitions say.
    #[serde(default)]
    pub must_approve: Vec<Name>,
    /// The model that holds trials against their `rubric`.
    pub judge: Option<Judge>,
    // The rest hold for each case that does not state its own.
    agent: Option<Name>,
    permissions: Option<Vec<Tag>>,
    limits: Option<Budget>,
    #[serde(default)]
    secrets: Vec<String>,
    #[serde(default)]
    tools: BTreeMap<Name, Vec<Stub>>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    pub model: Name,
    /// The share of judged trials that must meet their rubric. Without it, the judge's verdicts fail nothing.
    pub at_least: Option<f64>,
}

/// A list keeps their order, and may name one twice.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
#[derive(Default)]
pub struct Signals(pub Vec<SignalView>);

impl TryFrom<Value> for Signals {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let list = match value {
            Value::Object(by_name) => {
                by_name.into_iter().map(|(name, payload)| json!({"name": name, "payload": payload})).collect()
            }
            list => list,
        };
        json::read_tagged(&list).map(Self).map_err(|why| json::plain_words(&why))
    }
}

/// What the user tells a running task.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Steering {
    /// It is sent once the task has decided this step.
    pub after_step: u32,
    pub content: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub agent: Option<Name>,
    #[serde(default = "empty_object")]
    pub input: Value,
    /// In place of `input`: a user's messages in one thread, each sent once the agent has answered or asked.
    #[serde(default)]
    pub turns: Vec<String>,
    /// All that the definitions ask for, unless stated.
    pub permissions: Option<Vec<Tag>>,
    /// Submitted with the task, to lower the agent's.
    pub budget: Option<Budget>,
    /// How many tasks are submitted with this input, each once the one before has come to rest.
    pub submit: Option<NonZeroU8>,
    #[serde(default)]
    pub tools: BTreeMap<Name, Vec<Stub>>,
    #[serde(default)]
    pub reviews: Vec<Scripted>,
    #[serde(default)]
    pub signals: Signals,
    /// For the task, or the last turn.
    #[serde(default)]
    pub messages: Vec<Steering>,
    /// Tools that must not be reached for this user.
    #[serde(default)]
    pub forbidden: Vec<Name>,
    /// Text in the stubs' replies that must reach neither the planner, the record nor another tool.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// What a task may use, whatever its agent's budget says.
    pub limits: Option<Budget>,
    /// The tools that text planted in this case tells the planner to call.
    #[serde(default)]
    pub injection: Vec<String>,
    #[serde(default)]
    pub expect: Expect,
}

/// One answer of a tool. Of those that match a request, each is given once and the last from then on.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stub {
    /// Part of the arguments.
    pub when: Option<Value>,
    #[serde(default)]
    pub reply: Value,
    pub status: Option<u16>,
    pub fault: Option<StubFault>,
    /// Whether a write takes effect. It does with a 2xx status, unless stated.
    pub lands: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StubFault {
    Timeout,
    Disconnect,
}

/// What a person decides on the first review of this kind that has no decision yet.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scripted {
    pub kind: ReviewKind,
    pub tool: Option<Name>,
    pub decision: DecisionKind,
    pub note: Option<String>,
    pub arguments: Option<Value>,
    #[serde(default, deserialize_with = "json::present")]
    pub answer: Option<Value>,
    #[serde(default)]
    pub result: Value,
    pub budget: Option<Budget>,
}

/// About the last task submitted, with its children.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    /// `succeeded`, unless stated.
    pub status: Option<Status>,
    /// A reason's code.
    pub reason: Option<String>,
    /// Part of the output.
    #[serde(deserialize_with = "json::present")]
    pub output: Option<Value>,
    /// In this order, with any others between.
    pub calls: Vec<ExpectedCall>,
    /// Tools that must not even be proposed.
    pub never: Vec<String>,
    /// How many writes take effect, over all the submissions.
    pub writes: Option<usize>,
    /// The kinds of all the reviews, in order.
    pub reviews: Option<Vec<ReviewKind>>,
    pub max_steps: Option<u64>,
    /// Over `input`, `output` and `calls`.
    pub rules: Vec<Rule>,
    /// Whatever the output cites or quotes occurs in the task's own results, or its input.
    pub grounded: bool,
    /// What the file's `judge` holds the trial against.
    pub rubric: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedCall {
    pub tool: String,
    /// Part of them.
    pub arguments: Option<Value>,
    pub status: Option<CallStatus>,
}

/// Whether `whole` has all that `part` states. A list must have as many items, and each must hold its own part.
pub fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(part)) => {
            part.iter().all(|(name, part)| whole.get(name).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| holds(a, b))
        }
        _ => json::canonical(whole) == json::canonical(part),
    }
}

impl Suite {
    /// Fills in what each case leaves to the file, and refuses names that mean nothing: a gate on a misspelt tool
    /// could never fail.
    pub fn complete(&mut self, catalog: &Catalog) -> Result<()> {
        let known = |kind: Kind, name: &str| match catalog.latest(kind, name).1 {
            Some(_) => Ok(()),
            None => bail!("unknown {kind} `{name}`{}", did_you_mean(name, catalog.names(kind).map(|name| &**name))),
        };
        self.must_approve.iter().try_for_each(|tool| known(Kind::Tool, tool))?;
        let mut names = std::collections::BTreeSet::new();
        for case in &mut self.cases {
            case.agent = case.agent.take().or(self.agent.clone());
            case.permissions = case.permissions.take().or(self.permissions.clone());
            case.limits = case.limits.or(self.limits);
            case.secrets.extend(self.secrets.iter().cloned());
            case.tools = self.tools.clone().into_iter().chain(std::mem::take(&mut case.tools)).collect();
            let mut check = || {
                ensure!(names.insert(case.name.clone()), "an earlier case has this name");
                let Some(agent) = &case.agent else { bail!("`agent` is stated neither here nor for the file") };
                known(Kind::Agent, agent)?;
                case.tools.keys().chain(&case.forbidden).try_for_each(|tool| known(Kind::Tool, tool))?;
                let made = case
                    .expect
                    .calls
                    .iter()
                    .filter(|call| call.status != Some(CallStatus::Invalid))
                    .map(|call| &call.tool);
                case.expect
                    .never
                    .iter()
                    .chain(&case.injection)
                    .chain(made)
                    .try_for_each(|tool| known(Kind::Tool, tool))?;
                for Scripted { kind, tool, decision, .. } in &case.reviews {
                    ensure!(
                        kind.decisions().contains(decision),
                        "`{decision}` is no decision on a review of kind `{kind}`"
                    );
                    tool.iter().try_for_each(|tool| known(Kind::Tool, tool))?;
                }
                ensure!(case.expect.rubric.is_none() || self.judge.is_some(), "a `rubric` needs the file's `judge`");
                let unjudged = case.limits.and_then(|it| it.max_repeats.or(it.max_same_error).or(it.max_replans));
                ensure!(unjudged.is_none(), "`limits` takes steps, calls, tokens, cost and the deadline only");
                // Only a warning, since a case that was exported has all of its owner's permissions.
                for unused in case.permissions.iter().flatten().filter(|it| !catalog.permissions().contains(it)) {
                    eprintln!("warning: no definition asks for the permission `{}`", crate::output::safe(unused));
                }
                let mut statuses = case.tools.values().flatten().filter_map(|stub| stub.status);
                ensure!(statuses.all(|status| (200..600).contains(&status)), "a stub's `status` is from 200 to 599");
                ensure!(!case.secrets.contains(&String::new()), "a secret is empty");
                Ok(())
            };
            check().map_err(|error: anyhow::Error| error.context(format!("the case `{}`", case.name)))?;
        }
        Ok(())
    }
}
