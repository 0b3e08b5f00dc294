//! Anthropic's Messages format.

use leasehold_domain::definition::model::Tokens;
use serde_json::{Value, json};

use super::{
    conversation::{Conversation, Item},
    wire::{CallShape, Reply, Stop, Streamed, Wire, append, count, field, items, list},
};

/// The API requires a limit. This one leaves room for thinking, and every current model takes it.
const DEFAULT_MAX_TOKENS: u64 = 16_384;

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn address(&self) -> (&'static str, &'static str) {
        ("https://api.anthropic.com/v1", "messages")
    }

    fn headers(&self, api_key: Option<String>) -> Vec<(String, String)> {
        api_key
            .map(|key| ("x-api-key".into(), key))
            .into_iter()
            .chain([("anthropic-version".into(), "2023-06-01".into())])
            .collect()
    }

    fn request(&self, body: &mut Value, conversation: &Conversation) {
        // All of a reply's results must be in the one message that follows it.
        let mut messages: Vec<Value> = Vec::new();
        for item in &conversation.items {
            let (role, blocks) = match item {
                Item::User(text) => ("user", vec![json!({"type": "text", "text": text})]),
                Item::Assistant { message, keeps_reasoning } => {
                    let is_thinking =
                        |block: &Value| block["type"] == "thinking" || block["type"] == "redacted_thinking";
                    (
                        "assistant",
                        items(message)
                            .iter()
                            .filter(|block| *keeps_reasoning || !is_thinking(block))
                            .cloned()
                            .collect(),
                    )
                }
                Item::Result(result) => {
                    let block = json!({"type": "tool_result", "tool_use_id": result.call_id, "content": result.shown(), "is_error": result.is_error});
                    ("user", vec![block])
                }
            };
            match messages.last_mut().filter(|last| last["role"] == role) {
                Some(last) => list(&mut last["content"]).extend(blocks),
                None => messages.push(json!({"role": role, "content": blocks})),
            }
        }
        body["messages"] = messages.into();
        // The top-level mark caches the growing conversation. The one on the system prompt, which covers the tools
        // too, lets tasks of one agent share their start.
        let cache = body.get("cache_control").cloned().unwrap_or_else(|| json!({"type": "ephemeral"}));
        body["system"] = json!([{"type": "text", "text": conversation.system, "cache_control": cache}]);
        body["cache_control"] = cache;
        if !conversation.offers.is_empty() {
            let tools = conversation.offers.iter().map(
                |offer| json!({"name": offer.name, "description": offer.description, "input_schema": offer.parameters}),
            );
            body["tools"] = tools.collect();
        }
        if body.get("max_tokens").is_none() {
            body["max_tokens"] = DEFAULT_MAX_TOKENS.into();
        }
    }

    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed {
        let delta = &event["delta"];
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => *reply = json!({"content": [], "usage": event["message"]["usage"]}),
            "content_block_start" => list(field(reply, "content")).push(event["content_block"].clone()),
            "content_block_delta" => {
                let Some(block) = list(field(reply, "content")).get_mut(count(&event["index"]) as usize) else {
                    return Streamed::Error;
                };
                match delta["type"].as_str().unwrap_or_default() {
                    "input_json_delta" if delta["partial_json"] != "" => {
                        append(field(block, "input"), &delta["partial_json"])
                    }
                    "citations_delta" => list(field(block, "citations")).push(delta["citation"].clone()),
                    kind => kind
                        .strip_suffix("_delta")
                        .filter(|name| delta[*name].is_string())
                        .into_iter()
                        .for_each(|name| append(field(block, name), &delta[name])),
                }
            }
            "message_delta" => {
                *field(reply, "pending_stop_reason") = delta["stop_reason"].clone();
                let counts = event["usage"].as_object().into_iter().flatten().filter(|(_, count)| !count.is_null());
                counts.for_each(|(name, count)| *field(field(reply, "usage"), name) = count.clone());
            }
            "message_stop" => {
                *field(reply, "stop_reason") = reply["pending_stop_reason"].clone();
                return Streamed::Done;
            }
            "error" => return Streamed::Error,
            _ => return Streamed::Ping,
        }
        Streamed::Progress
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let mut message = body.get_mut("content").filter(|content| content.is_array())?.take();
        // The API sends empty text blocks, and refuses them on the way back.
        list(&mut message).retain(|block| {
            block["type"] != "text" || block["text"].as_str().is_some_and(|text| !text.trim().is_empty())
        });
        let stop = match body["stop_reason"].as_str()? {
            "max_tokens" => Stop::Cut,
            "model_context_window_exceeded" => Stop::Full,
            "refusal" => Stop::Refused(
                Some(self.text(&message))
                    .filter(|text| !text.is_empty())
                    .unwrap_or_else(|| "the model declined".into()),
            ),
            "pause_turn" => Stop::Paused,
            _ => Stop::Complete,
        };
        // Unlike OpenAI's, this input count leaves out what was read from or written to the cache.
        let usage = &body["usage"];
        let tokens = usage["input_tokens"].as_u64().map(|fresh_input| Tokens {
            fresh_input,
            cached_input: count(&usage["cache_read_input_tokens"]),
            cache_write: count(&usage["cache_creation_input_tokens"]),
            output: count(&usage["output_tokens"]),
        });
        Some(Reply { message, stop, tokens })
    }

    fn text(&self, message: &Value) -> String {
        let texts =
            items(message).iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str());
        texts.collect::<String>().trim().into()
    }

    fn call_shape(&self) -> CallShape {
        CallShape {
            list: "",
            kind: Some("tool_use"),
            id: "id",
            inner: None,
            arguments: "input",
            arguments_are_text: false,
        }
    }
}
