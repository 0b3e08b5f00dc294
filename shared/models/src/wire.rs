//! What a model API's format must provide, and the terms that all of them are translated to.

use leasehold_definitions::model::{Model, Tokens};
use leasehold_engine::model::protocol::Spent;
use serde_json::Value;

use crate::{
    conversation::Conversation,
    json_parts::{count, items},
};

pub trait Wire: Sync {
    /// The provider's own base URL, and the path below a base URL.
    fn address(&self) -> (&'static str, &'static str);

    fn headers(&self, api_key: Option<String>) -> Vec<(String, String)> {
        api_key
            .iter()
            .map(|key| ("authorization".into(), format!("Bearer {}", key.trim_start_matches("Bearer "))))
            .collect()
    }

    /// Fills in a request that so far holds the model's name, its `params` and `stream`.
    fn request(&self, body: &mut Value, conversation: &Conversation);

    /// Adds a streamed event to `reply`, which ends up shaped like a reply that was not streamed.
    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed;

    /// The message within a reply that is still being absorbed.
    fn message_so_far<'a>(&self, reply: &'a Value) -> &'a Value;

    /// From the field `usage` of a reply, which need not be whole.
    fn tokens(&self, usage: &Value) -> Option<Tokens>;

    /// Nothing if the body is not a whole reply.
    fn read(&self, body: Value) -> Option<Reply>;

    /// What a message says to its reader. Never its reasoning.
    fn text(&self, message: &Value) -> String;

    /// It keeps only what is known to be no reasoning.
    fn without_reasoning(&self, message: &Value) -> Value;

    fn call_shape(&self) -> CallShape;

    /// A reply of another model, in this format. The text may be empty.
    fn message(&self, text: &str, calls: &[PlainCall]) -> Value;
}

pub struct PlainCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(PartialEq)]
pub enum Streamed {
    Progress,
    /// Shows that the connection is open, and nothing about the reply.
    Ping,
    Done,
    Error,
}

pub struct Reply {
    /// The assistant's part, in the provider's format and with every field that it came with.
    pub message: Value,
    pub stop: Stop,
    pub tokens: Option<Tokens>,
    /// Those of the output tokens that are known to have gone into reasoning.
    pub reasoning_tokens: u64,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    Complete,
    /// Stopped at a length limit, so even a call that looks whole may not be.
    Cut,
    /// Cut because the context filled up while it was being written.
    Full,
    Refused(String),
    /// To be sent back as it is, for the model to go on.
    Paused,
    /// The model wrote something that its server could not read. The text says what.
    Slip(String),
    /// The server stopped for this reason, which is not one that means a whole reply.
    Unfinished(String),
}

pub const FILTERED: &str = "the provider's content filter stopped the reply";

impl Stop {
    /// Compatible servers pass on the words of whichever provider is behind them, so one list serves all formats.
    pub fn of(reason: &str) -> Self {
        match reason.to_ascii_lowercase().as_str() {
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "complete" => Self::Complete,
            _ if announces_calls(reason) => Self::Complete,
            "length" | "max_tokens" => Self::Cut,
            "model_length" | "model_context_window_exceeded" => Self::Full,
            "content_filter"
            | "content_filtered"
            | "safety"
            | "sensitive"
            | "guardrail_intervened"
            | "refusal"
            | "prohibited_content"
            | "recitation"
            | "blocklist"
            | "spii" => Self::Refused(FILTERED.into()),
            "pause_turn" => Self::Paused,
            "schema_enforcement_failed" | "unexpected_tool_call" => Self::Slip("a call did not fit its tool".into()),
            other if other.contains("malformed") => Self::Slip("a tool call was malformed".into()),
            _ => Self::Unfinished(reason.into()),
        }
    }

    /// Like [`Self::of`]. A reply that says that it made calls, and has none, lost them on the way.
    pub fn of_reply(reason: &str, has_calls: bool) -> Self {
        match announces_calls(reason) && !has_calls {
            true => Self::Slip("it was to call a tool, but held no call".into()),
            false => Self::of(reason),
        }
    }
}

fn announces_calls(reason: &str) -> bool {
    ["tool_calls", "tool_call", "tool_use", "function_call"].iter().any(|known| reason.eq_ignore_ascii_case(known))
}

/// Where a format keeps the calls in a message.
pub struct CallShape {
    /// A JSON pointer to the list that holds them.
    pub list: &'static str,
    /// The `type` of a call, when the list holds other things too.
    pub kind: Option<&'static str>,
    pub id: &'static str,
    /// The field that holds `name` and the arguments, when the call itself does not.
    pub inner: Option<&'static str>,
    pub arguments: &'static str,
    pub arguments_are_text: bool,
}

pub fn spent(model: &Model, tokens: Tokens) -> Spent {
    Spent { input_tokens: tokens.input(), output_tokens: tokens.output, cost: model.cost(tokens) }
}

/// The most tokens that the definition lets a reply have, under whichever name its API gives that.
pub fn max_output_tokens(model: &Model) -> Option<u64> {
    ["max_tokens", "max_completion_tokens", "max_output_tokens"]
        .iter()
        .find_map(|name| model.params.get(*name)?.as_u64())
}

/// Both of OpenAI's formats include the cached tokens in their input count.
pub fn openai_tokens(usage: &Value, input: &str, output: &str) -> Option<Tokens> {
    let details = &usage[format!("{input}_details")];
    let (cached_input, cache_write) = (count(&details["cached_tokens"]), count(&details["cache_write_tokens"]));
    let fresh_input = usage[input].as_u64()?.saturating_sub(cached_input).saturating_sub(cache_write);
    // Some compatible servers count reasoning only in the total.
    let output = count(&usage[output]).max(count(&usage["total_tokens"]).saturating_sub(count(&usage[input])));
    Some(Tokens { fresh_input, cached_input, cache_write, output })
}

pub fn openai_reasoning_tokens(usage: &Value, input: &str, output: &str) -> u64 {
    let only_in_total =
        count(&usage["total_tokens"]).saturating_sub(count(&usage[input]).saturating_add(count(&usage[output])));
    count(&usage[format!("{output}_details")]["reasoning_tokens"]).max(only_in_total)
}

/// The provider's own tools, which `params` may name, stay beside the agent's.
pub fn add_tools(body: &mut Value, tools: impl Iterator<Item = Value>) {
    let all: Vec<_> = items(&body["tools"]).iter().cloned().chain(tools).collect();
    if !all.is_empty() {
        body["tools"] = all.into();
    }
}
