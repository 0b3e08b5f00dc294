//! One step of a fixed workflow, as it is written.

use std::num::NonZeroUsize;

use leasehold_base::{
    id::Name,
    json,
    schema::Schema,
    time::{Span, Time},
    word_enum,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{rule::Rule, template::Template};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkflowStep {
    pub id: Option<Name>,
    pub call: Option<Name>,
    #[serde(default, deserialize_with = "json::present", skip_serializing_if = "Option::is_none")]
    pub set: Option<Template>,
    pub agent: Option<Name>,
    pub sleep: Option<Template>,
    pub wait_signal: Option<Template>,
    pub ask_user: Option<Template>,
    #[serde(default, deserialize_with = "json::present", skip_serializing_if = "Option::is_none")]
    pub finish: Option<Template>,
    /// The arguments of `call`, or the input of `agent`.
    pub with: Option<Template>,
    /// For `wait_signal`.
    pub timeout: Option<Span>,
    /// For `ask_user`.
    pub schema: Option<Schema>,
    #[serde(rename = "if")]
    pub condition: Option<Rule>,
    pub for_each: Option<Items>,
    pub max_parallel: Option<NonZeroUsize>,
    pub on_error: Option<OnError>,
}

word_enum! {
    pub enum OnError {
        Continue,
        Fail,
        /// Fail, and start a task that undoes the writes made so far.
        Compensate,
    }
}

/// A list, or a rule that gives one, with or without `${{ }}` around it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Value")]
#[schemars(with = "serde_json::Value")]
pub struct Items(pub Template);

impl TryFrom<serde_json::Value> for Items {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let bare_rule = value.as_str().filter(|text| !text.contains("${{"));
        bare_rule.map(|rule| format!("${{{{ {rule} }}}}").into()).unwrap_or(value).try_into().map(Self)
    }
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
pub enum StepKind<'a> {
    Call(&'a Name),
    Set(&'a Template),
    Agent(&'a Name),
    Sleep(&'a Template),
    WaitSignal(&'a Template),
    AskUser(&'a Template),
    Finish(&'a Template),
}

impl WorkflowStep {
    /// What the step does, if it says exactly one thing.
    pub fn kind(&self) -> Result<StepKind<'_>, String> {
        let kinds = [
            self.call.as_ref().map(StepKind::Call),
            self.set.as_ref().map(StepKind::Set),
            self.agent.as_ref().map(StepKind::Agent),
            self.sleep.as_ref().map(StepKind::Sleep),
            self.wait_signal.as_ref().map(StepKind::WaitSignal),
            self.ask_user.as_ref().map(StepKind::AskUser),
            self.finish.as_ref().map(StepKind::Finish),
        ];
        let mut stated = kinds.into_iter().flatten();
        match (stated.next(), stated.next()) {
            (Some(kind), None) => Ok(kind),
            _ => Err("a step has exactly one of call, set, agent, sleep, wait_signal, ask_user and finish".into()),
        }
    }

    /// The id of each earlier step that its rules read, or nothing where one reads `steps` as a whole.
    pub fn steps_read(&self) -> Vec<Option<&str>> {
        let of_list = self.for_each.iter().flat_map(|items| items.0.rules());
        let reads = self.item_rules().into_iter().map(|(_, rule)| rule).chain(of_list).flat_map(Rule::reads);
        reads.filter_map(|(variable, field)| (variable == "steps").then_some(field)).collect()
    }

    /// The rules that are evaluated for each item, with the key that they stand under.
    pub(crate) fn item_rules(&self) -> Vec<(&'static str, &Rule)> {
        let templates = [
            ("set", &self.set),
            ("sleep", &self.sleep),
            ("wait_signal", &self.wait_signal),
            ("ask_user", &self.ask_user),
            ("finish", &self.finish),
            ("with", &self.with),
        ];
        let rules = templates
            .into_iter()
            .flat_map(|(key, template)| template.iter().flat_map(Template::rules).map(move |rule| (key, rule)));
        rules.chain(self.condition.iter().map(|rule| ("if", rule))).collect()
    }
}

/// What a waiting step asks for.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum StepWait {
    Sleep { duration: Option<Span>, until: Option<Time> },
    WaitSignal { name: Name, timeout: Option<Span> },
    AskUser { question: String, schema: Option<Value> },
}

impl WorkflowStep {
    pub fn goes_on_by_item(&self) -> bool {
        self.for_each.is_some() && self.on_error == Some(OnError::Continue)
    }

    /// A waiting step is written as its main field, or as an object with all its fields.
    pub fn wait(&self, kind: StepKind, written: Value) -> Result<StepWait, String> {
        let (name, main_field) = match kind {
            StepKind::Sleep(_) => ("sleep", "duration"),
            StepKind::WaitSignal(_) => ("wait_signal", "name"),
            _ => ("ask_user", "question"),
        };
        let mut fields = serde_json::json!({"timeout": self.timeout, "schema": self.schema});
        match written {
            Value::Object(stated) => stated.into_iter().for_each(|(key, value)| fields[key] = value),
            main => fields[main_field] = main,
        }
        fields["type"] = name.into();
        json::read_tagged(&fields)
    }
}
