//! An agent: a planner, its tools, a budget and acceptance checks.

use std::num::NonZeroU32;

use leasehold_base::{
    id::{Name, Tag},
    json::{self, is_default},
    schema::Schema,
    time::Span,
    word_enum,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    budget::Budget,
    mask::Mask,
    pacing::Retry,
    rule::Rule,
    secret::{Secret, Settings},
    template::Template,
    web_url::WebUrl,
    workflow::WorkflowStep,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(default)]
    pub description: String,
    pub planner: Planner,
    #[serde(default)]
    pub tools: Vec<Name>,
    #[serde(default)]
    pub spawns: Vec<Name>,
    /// What a task's owner must hold.
    pub permission: Option<Tag>,
    pub input_schema: Option<Schema>,
    /// The fields of its input that people are not shown, as dotted paths.
    #[serde(default, skip_serializing_if = "Mask::is_empty")]
    pub mask: Mask,
    pub output_schema: Option<Schema>,
    #[serde(default)]
    pub accept: Vec<Acceptance>,
    #[serde(default)]
    pub budget: Budget,
    /// For requests to the planner.
    #[serde(default)]
    pub retry: Retry,
    #[serde(default = "default_max_lost_leases")]
    pub max_lost_leases: NonZeroU32,
    #[serde(default = "Name::default_queue")]
    pub queue: Name,
    #[serde(default)]
    pub review_plans: bool,
    /// It is given its owner's memories, and may propose `remember`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory: bool,
    /// How many tasks with one `concurrency_key` may run at once.
    #[serde(default = "one")]
    pub concurrency_limit: NonZeroU32,
    /// How long its tasks are kept after they end. The current version's holds for all of them.
    pub retention: Option<Span>,
}

/// Something that must hold before a task may succeed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, try_from = "Value")]
#[schemars(!try_from, inline)]
pub enum Acceptance {
    Rule(Rule),
    Read(ReadCheck),
}

/// A read that must succeed. The tool need not be among the agent's own.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadCheck {
    pub call: Name,
    pub with: Option<Template>,
    /// What must hold of its `result`.
    pub rule: Option<Rule>,
}

impl TryFrom<Value> for Acceptance {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let read = match value {
            Value::Object(_) => serde_json::from_value(value).map(Self::Read),
            rule => return Rule::compile(&json::text(&rule)).map(Self::Rule),
        };
        read.map_err(|error| json::plain_words(&error.to_string()))
    }
}

fn default_max_lost_leases() -> NonZeroU32 {
    const { NonZeroU32::new(5).expect("not zero") }
}

fn one() -> NonZeroU32 {
    NonZeroU32::MIN
}

/// Exactly one of `model`, `app`, `http` and `workflow` is set; [`Planner::kind`] says which.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Planner {
    pub model: Option<Name>,
    /// The models to use, in order, while `model` is unavailable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallback: Vec<Name>,
    pub instructions: Option<String>,
    /// What a model is offered besides the agent's tools.
    pub actions: Option<Vec<ModelAction>>,
    /// The app that dials out and serves this planner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<Name>,
    pub http: Option<Endpoint>,
    pub signing_secret: Option<Secret>,
    /// An `http` planner takes `message` observations, and not `feedback` in their place. An app always does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: bool,
    /// An `http` or `app` planner may run shadows. Whatever its own code does then still happens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadow: bool,
    pub workflow: Option<Vec<WorkflowStep>>,
    pub timeout: Option<Span>,
    /// Only that of a gateway's calls is.
    #[serde(skip)]
    pub is_single_call: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: WebUrl,
    #[serde(default)]
    pub headers: Settings,
}

word_enum! {
    pub enum ModelAction {
        AskUser,
        Handoff,
        Refuse,
        Plan,
        Sleep,
        WaitSignal,
        Finish,
    }
}

pub enum PlannerKind<'a> {
    Model(&'a Name),
    App(&'a Name),
    Http(&'a Endpoint),
    Workflow(&'a [WorkflowStep]),
    /// Makes the one call that the task's input names.
    SingleCall,
}

impl Planner {
    pub fn kind(&self) -> PlannerKind<'_> {
        match (&self.model, &self.app, &self.http) {
            (Some(model), ..) => PlannerKind::Model(model),
            (_, Some(app), _) => PlannerKind::App(app),
            (.., Some(endpoint)) => PlannerKind::Http(endpoint),
            (None, None, None) if self.is_single_call => PlannerKind::SingleCall,
            (None, None, None) => PlannerKind::Workflow(self.workflow.as_deref().unwrap_or_default()),
        }
    }

    /// It follows set steps, and costs nothing.
    pub fn is_fixed(&self) -> bool {
        matches!(self.kind(), PlannerKind::Workflow(_) | PlannerKind::SingleCall)
    }

    pub fn may_shadow(&self) -> bool {
        self.shadow || !matches!(self.kind(), PlannerKind::App(_) | PlannerKind::Http(_))
    }

    /// A model that reasons at length can take many minutes over one reply.
    pub fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Span::secs(if self.model.is_some() { 3600 } else { 300 }))
    }
}

impl Agent {
    pub fn accept_rules(&self) -> impl Iterator<Item = &Rule> {
        self.accept.iter().filter_map(|it| if let Acceptance::Rule(rule) = it { Some(rule) } else { None })
    }

    pub fn accept_reads(&self) -> impl Iterator<Item = &ReadCheck> {
        self.accept.iter().filter_map(|it| if let Acceptance::Read(read) = it { Some(read) } else { None })
    }

    /// Whether its tasks can reach nothing that those of `other` cannot, and are held to the same checks.
    pub fn is_within(&self, other: &Self) -> bool {
        let guards = |it: &Self| {
            leasehold_base::json::encode(&(
                &it.permission,
                &it.input_schema,
                &it.output_schema,
                &it.accept,
                &it.budget,
                &it.mask,
            ))
        };
        let workflow_spawns = self.planner.workflow.iter().flatten().filter_map(|step| step.agent.as_ref());
        self.tools.iter().all(|tool| other.tools.contains(tool))
            && self.spawns.iter().chain(workflow_spawns).all(|child| other.may_spawn(child))
            && (self.review_plans || !other.review_plans)
            && (!self.memory || other.memory)
            && guards(self) == guards(other)
    }

    /// A workflow need not repeat in `spawns` the agents that its steps name.
    pub fn may_spawn(&self, child: &str) -> bool {
        let named = self.planner.workflow.iter().flatten().filter_map(|step| step.agent.as_ref());
        self.spawns.iter().chain(named).any(|name| **name == *child)
    }

    pub fn model_actions(&self) -> Vec<ModelAction> {
        let usual = [ModelAction::AskUser, ModelAction::Handoff, ModelAction::Refuse];
        let mut actions = self.planner.actions.clone().unwrap_or_else(|| usual.into());
        actions.extend(self.review_plans.then_some(ModelAction::Plan));
        actions.extend(self.output_schema.is_some().then_some(ModelAction::Finish));
        actions.sort();
        actions.dedup();
        actions
    }
}
