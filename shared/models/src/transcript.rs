//! Rebuilds what a model was given at one step, and what it said.

use std::collections::BTreeMap;

use leasehold_base::{file::FileInfo, id::Name, refusal::Refusal, time::Time};
use leasehold_definitions::{
    catalog::Catalog,
    mask,
    model::{Model, ModelApi},
};
use leasehold_engine::model::{
    history::History,
    task::Task,
    thread::{Memory, Past, PastCall, PastEntry},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    conversation::{Conversation, Item},
    earlier::{self, Older},
    formats, offers,
    prompt::Prompt,
    recall::Moment,
    turn::Turn,
};

/// A model's private reasoning is left out everywhere, and so are masked values and the bytes of files.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Transcript {
    /// The step that made the request. One reply can ask for several steps, of which the later ones make none.
    pub step: u32,
    pub agent_version: u32,
    pub model: Name,
    /// False if something that the model was shown has since been erased or removed, or if the step was made by a
    /// release that did not note its request.
    pub exact: bool,
    /// The messages, the tools and the reply are in the form of OpenAI's chat API, whichever API the model has.
    pub messages: Vec<Value>,
    pub tools: Vec<Value>,
    pub reply: Value,
    /// When each result came, by its `tool_call_id`.
    #[schema(value_type = BTreeMap<String, String>)]
    pub observed_at: BTreeMap<String, Time>,
    /// The request's body in the form of the model's own API, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Value>,
}

/// A step that asked a model.
pub struct Asked<'a> {
    task: &'a Task,
    history: &'a History,
    step: u32,
    prompt: Prompt,
}

fn unreadable() -> Refusal {
    Refusal::conflict("definition_unreadable", "the step's agent or model cannot be read by this version of Leasehold")
}

impl<'a> Asked<'a> {
    /// The last such step up to `step`, or of all.
    pub fn find(task: &'a Task, history: &'a History, step: Option<u32>, catalog: &Catalog) -> Result<Self, Refusal> {
        task.check_not_erased()?;
        let steps = history.steps.get(..step.unwrap_or(history.last_step()) as usize).filter(|steps| !steps.is_empty());
        let assumed = || {
            let model = catalog.agent_at(&task.agent, task.agent_version)?.planner.model.clone()?;
            let (model_version, (at, agent_version)) =
                (catalog.model(&model)?.0, (task.created_at, task.agent_version));
            let (window, memories, summary_of, unlogged_reply, digest) = Default::default();
            Some(Prompt {
                at,
                agent_version,
                model,
                model_version,
                window,
                memories,
                summary_of,
                unlogged_reply,
                digest,
            })
        };
        let mut latest_first = steps.ok_or_else(|| Refusal::not_found("step"))?.iter().rev();
        let asked = latest_first
            .find_map(|it| Some((it.step, Prompt::of(it).or_else(|| Turn::of(it).and_then(|_| assumed()))?)));
        let (step, prompt) =
            asked.ok_or_else(|| Refusal::conflict("no_transcript", "Leasehold asked no model for this step"))?;
        Ok(Self { task, history, step, prompt })
    }

    /// As of when the thread's past is to be read.
    pub fn at(&self) -> Time {
        self.prompt.at
    }

    /// `memories` are the owner's and `files` the task's, as they are today.
    pub fn transcript(
        self,
        (past, memories, files): (&Past, Vec<Memory>, &[FileInfo]),
        catalog: &Catalog,
        with_request: bool,
    ) -> Result<Transcript, Refusal> {
        let Self { task, history, step, prompt } = self;
        let agent = catalog.agent_at(&task.agent, prompt.agent_version).ok_or_else(unreadable)?;
        let model = catalog.model_at(&prompt.model, prompt.model_version).ok_or_else(unreadable)?;
        let steps = &history.steps[..step as usize];
        let offers = offers::logged(steps).unwrap_or_default();
        let mut conversation = match prompt.summary_of {
            Some(asked) => {
                let older = Older::of(past, asked.room, asked.is_full);
                earlier::to_summarise(task.id, older.map(|it| it.transcript(asked.halvings)).unwrap_or_default())
            }
            None => {
                let fallback = Some(&prompt.model).filter(|name| agent.planner.model.as_ref() != Some(name));
                let recalled =
                    Conversation::recall(Moment { task, agent, step, history }, &offers, (model.api, fallback));
                let mut conversation = recalled.map_err(|_| Refusal::not_found("request"))?;
                conversation
                    .items
                    .splice(..0, earlier::items(past, &Prompt::memories_shown(steps, memories), &offers, model.api));
                conversation.attach(files, true);
                conversation
            }
        };
        prompt.window.shorten(&mut conversation);
        let exact = conversation.digest() == prompt.digest;
        for item in &mut conversation.items {
            if let Item::Assistant { message, .. } = item {
                *message = formats::of(model.api).without_reasoning(message);
            }
        }
        let request = with_request.then(|| prompt.window.body(&without_credentials(model), &conversation));
        let observed_at = conversation.results().filter_map(|it| Some((it.call_id.clone(), it.at?))).collect();
        let (messages, tools) = in_chat_form(model, conversation);
        let reply = match Turn::of(&steps[steps.len() - 1]) {
            Some(turn) => reply_in_chat_form(turn.api, formats::of(turn.api).without_reasoning(&turn.message)),
            None => json!({"role": "assistant", "content": prompt.unlogged_reply}),
        };
        let Prompt { agent_version, model, .. } = prompt;
        let mut shown = Transcript { step, agent_version, model, exact, messages, tools, reply, observed_at, request };
        let of_calls =
            history.calls.iter().chain(task.calls.iter()).flat_map(|call| call.mask.hidden_in(&call.arguments));
        let of_past = past.turns.iter().flat_map(|turn| &turn.entries).flat_map(|entry| match entry {
            PastEntry::Call(PastCall { call, .. }) => {
                catalog.tool(&call.tool).map(|(_, it)| it.mask.hidden_in(&call.arguments))
            }
            PastEntry::Message(_) => None,
        });
        let hidden: Vec<_> =
            task.spec.mask.hidden_in(&task.spec.input).into_iter().chain(of_calls).chain(of_past.flatten()).collect();
        for value in shown.messages.iter_mut().chain([&mut shown.reply]).chain(&mut shown.request) {
            mask::scrub(value, &hidden);
        }
        Ok(shown)
    }
}

fn without_credentials(model: &Model) -> Model {
    let mut model = model.clone();
    leasehold_definitions::readable::hide_by_name(&mut model.params);
    model
}

fn reply_in_chat_form(api: ModelApi, message: Value) -> Value {
    if api == ModelApi::OpenaiChat { message } else { Turn::plain(api, message).in_format(ModelApi::OpenaiChat) }
}

fn in_chat_form(model: &Model, mut conversation: Conversation) -> (Vec<Value>, Vec<Value>) {
    for item in &mut conversation.items {
        if let Item::Assistant { message, .. } = item {
            *message = reply_in_chat_form(model.api, message.take());
        }
    }
    let mut body = json!({});
    formats::of(ModelApi::OpenaiChat).request(&mut body, &conversation);
    let mut list = |name: &str| serde_json::from_value(body[name].take()).unwrap_or_default();
    (list("messages"), list("tools"))
}
