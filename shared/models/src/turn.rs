//! One reply of the model: made safe to send back, and turned into the actions that it asks for.

use std::collections::{BTreeMap, HashSet};

use leasehold_base::{
    id::Name,
    json::{self, empty_object},
};
use leasehold_definitions::{
    agent::{Agent, ModelAction},
    model::ModelApi,
};
use leasehold_engine::model::{
    history::StepRecord,
    protocol::{Action, ChildRequest, Proposal},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    formats,
    json_parts::{field, items},
    markup,
    offers::{Offer, Route, fit_name},
    wire::{CallShape, PlainCall},
};

#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub api: ModelApi,
    pub message: Value,
    /// The model that wrote it, if that was not the agent's main one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Name>,
    /// By the call's position: the start of arguments that were no JSON object, and stand as `{}` in the message.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    broken: BTreeMap<usize, String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_paused: bool,
}

pub struct ModelCall {
    pub id: String,
    pub name: String,
    /// A string if they were broken.
    arguments: Value,
}

/// A reply may ask for several kinds of thing at once, and a step does one. Each group takes a step, in this order:
/// a plan, all the tool calls, all the spawns, then each other action.
pub struct Agenda {
    /// Each action, with the positions of the calls that it answers.
    pub groups: Vec<(Action, Vec<usize>)>,
    /// The calls that nothing is done for, and why.
    pub skipped: Vec<(usize, &'static str)>,
}

impl CallShape {
    fn is_call(&self, item: &Value) -> bool {
        self.kind.is_none_or(|kind| item["type"] == kind)
    }
}

fn parse_arguments(written: &Value) -> Option<Value> {
    let arguments = match written {
        Value::Null => empty_object(),
        Value::String(text) if text.trim().is_empty() => empty_object(),
        Value::String(text) => json::parse(text.as_bytes()).ok()?,
        other => other.clone(),
    };
    arguments.is_object().then_some(arguments)
}

/// One that every provider takes. Mistral takes nothing but nine letters and digits.
fn plain_id(step: u32, position: usize) -> String {
    format!("L{step:05}{position:03}")
}

impl Turn {
    /// Replaces only what a provider would refuse to be sent back: a missing, blank or repeated id, an impossible
    /// name, arguments that are no object. Any other id stays as it is, since some providers keep a signature in it.
    pub fn mend(api: ModelApi, mut message: Value, is_paused: bool, step: u32, earlier_ids: &HashSet<&str>) -> Self {
        let shape = formats::of(api).call_shape();
        let (mut broken, mut ids) = (BTreeMap::new(), HashSet::new());
        let calls = message.pointer_mut(shape.list).and_then(Value::as_array_mut).into_iter().flatten();
        for (position, call) in calls.filter(|item| shape.is_call(item)).enumerate() {
            let id = field(call, shape.id);
            let is_word = |id: &str| !id.is_empty() && !id.contains(|c: char| c.is_whitespace() || c.is_control());
            if !id.as_str().is_some_and(|id| is_word(id) && !earlier_ids.contains(id) && ids.insert(id.to_owned())) {
                *id = plain_id(step, position).into();
            }
            let call = if let Some(inner) = shape.inner { field(call, inner) } else { call };
            *field(call, "name") = fit_name(call["name"].as_str().unwrap_or_default()).into();
            let written = field(call, shape.arguments);
            let arguments = parse_arguments(written).unwrap_or_else(|| {
                broken.insert(position, json::cut(&json::text(written), 1000).into_owned());
                empty_object()
            });
            let is_sound_text =
                written.as_str().is_some_and(|text| serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok());
            if !shape.arguments_are_text {
                *written = arguments;
            } else if !is_sound_text || broken.contains_key(&position) {
                *written = arguments.to_string().into();
            }
        }
        Self { api, message, fallback: None, broken, is_paused }
    }

    /// The reply that this step logged.
    pub fn of(step: &StepRecord) -> Option<Self> {
        step.log.iter().find_map(|entry| entry.read().map(|Entry::Turn(turn)| turn))
    }

    pub fn plain(api: ModelApi, message: Value) -> Self {
        Self { api, message, fallback: None, broken: BTreeMap::new(), is_paused: false }
    }

    /// Its words and calls, with their own ids, for a person to read.
    pub fn in_format(&self, api: ModelApi) -> Value {
        let calls = self.calls().into_iter().map(|ModelCall { id, name, arguments }| PlainCall { id, name, arguments });
        formats::of(api).message(&self.text(), &calls.collect::<Vec<_>>())
    }

    /// Its words and calls as another model can be shown them. Reasoning and ids mean something only to their author.
    pub fn translated(self, api: ModelApi, step: u32) -> Self {
        let calls = self.calls().into_iter().enumerate().map(|(position, call)| {
            let arguments = Some(call.arguments).filter(Value::is_object).unwrap_or_else(empty_object);
            PlainCall { id: plain_id(step, position), name: call.name, arguments }
        });
        Self { api, message: formats::of(api).message(&self.text(), &calls.collect::<Vec<_>>()), ..self }
    }

    pub fn text(&self) -> String {
        formats::of(self.api).text(&self.message)
    }

    pub fn calls(&self) -> Vec<ModelCall> {
        let shape = formats::of(self.api).call_shape();
        let calls = self.message.pointer(shape.list).map_or(&[][..], items).iter().filter(|item| shape.is_call(item));
        let read = |(position, call): (usize, &Value)| {
            let inner = shape.inner.map_or(call, |inner| &call[inner]);
            let broken = self.broken.get(&position).map(|text| text.as_str().into());
            let arguments = broken.or_else(|| parse_arguments(&inner[shape.arguments])).unwrap_or_default();
            ModelCall { id: json::text(&call[shape.id]).into(), name: json::text(&inner["name"]).into(), arguments }
        };
        calls.enumerate().map(read).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.calls().is_empty() && self.text().is_empty() && (!self.is_paused || items(&self.message).is_empty())
    }

    pub fn first_action(&self, offers: &[Offer], agent: &Agent) -> Action {
        let Agenda { groups, skipped } = Agenda::of(&self.calls(), offers);
        match (groups.into_iter().next(), skipped.first()) {
            (Some((action, _)), _) => action,
            (None, Some((_, why))) => Action::invalid("invalid_action", why),
            _ if self.is_empty() => {
                Action::invalid("empty_reply", "your reply was empty; call a tool or give your answer")
            }
            _ if self.is_paused => Action::Continue,
            _ if markup::has_call(&self.text(), offers.iter().map(|offer| &*offer.name)) => Action::invalid(
                "unparsed_call",
                "your tool call arrived as plain text, so nothing was done; make it again as a proper tool call",
            ),
            _ => Action::Finish { output: output_of(self.text(), agent) },
        }
    }
}

/// A reply in plain text is the output. Under a schema that text does not fit, it is read as JSON, fenced or not.
fn output_of(text: String, agent: &Agent) -> Value {
    let bare = markup::unfenced(&text);
    let parsed = agent.output_schema.as_ref().and_then(|schema| Some((schema, json::parse(bare.as_bytes()).ok()?)));
    let text = Value::String(text);
    parsed
        .filter(|(schema, parsed)| schema.check(parsed).is_ok() || schema.check(&text).is_err())
        .map_or(text, |(_, parsed)| parsed)
}

impl Agenda {
    pub fn of(calls: &[ModelCall], offers: &[Offer]) -> Self {
        let (mut tools, mut spawns) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
        let (mut actions, mut skipped) = (Vec::new(), Vec::new());
        for (position, call) in calls.iter().enumerate() {
            let offer = offers.iter().find(|offer| offer.name == call.name);
            let wrapped = offer.and_then(|offer| call.arguments.get(offer.wrapped_in.as_ref()?));
            let value = wrapped.unwrap_or(&call.arguments).clone();
            match offer.map_or(&Route::Tool(call.name.clone()), |offer| &offer.route) {
                // An unknown tool and broken arguments go to the gate too, so that they are on the record.
                Route::Tool(tool) => tools.extend([(Proposal::new(tool, value), position)]),
                _ if !call.arguments.is_object() => skipped.push((position, "the arguments must be a JSON object")),
                Route::Spawn(agent) => spawns.extend([(ChildRequest { agent: agent.clone(), input: value }, position)]),
                Route::Action(ModelAction::Finish | ModelAction::Refuse | ModelAction::Handoff) if calls.len() > 1 => {
                    skipped.push((
                        position,
                        "this ends the task, so call it alone, after you have seen your other calls' results",
                    ));
                }
                Route::Action(ModelAction::Finish) => actions.push((Action::Finish { output: value }, vec![position])),
                Route::Action(action) => {
                    let mut fields = value;
                    fields["type"] = action.as_str().into();
                    actions.push((Action::from_value(&fields), vec![position]));
                }
            }
        }
        let tools = (Action::CallTools { calls: tools.0 }, tools.1);
        let spawns = (Action::Spawn { children: spawns.0, max_parallel: None }, spawns.1);
        let (plans, others): (Vec<_>, Vec<_>) =
            actions.into_iter().partition(|(action, _)| matches!(action, Action::Plan { .. }));
        let groups =
            plans.into_iter().chain([tools, spawns]).chain(others).filter(|(_, positions)| !positions.is_empty());
        Self { groups: groups.collect(), skipped }
    }
}

/// An entry of the task's log, beside those of [`offers::logged`](crate::offers::logged).
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Turn(Turn),
}
