//! Anthropic's Messages format.

use leasehold_definitions::model::Tokens;
use serde_json::{Value, json};

use crate::{
    conversation::{Conversation, Item},
    json_parts::{append, count, field, items, list},
    wire::{CallShape, PlainCall, Reply, Stop, Streamed, Wire, add_tools},
};

/// The API requires a limit. This one leaves room for thinking, and every current model takes it.
const DEFAULT_MAX_TOKENS: u64 = 16_384;

pub struct Anthropic;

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
                Item::File(attachment) => {
                    let block = attachment.medium().map(|medium| {
                        let source = json!({"type": "base64", "media_type": medium.media_type, "data": medium.base64});
                        json!({"type": if medium.is_pdf { "document" } else { "image" }, "source": source})
                    });
                    ("user", [json!({"type": "text", "text": attachment.note()})].into_iter().chain(block).collect())
                }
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
        let tools = conversation.offers.iter().map(
            |offer| json!({"name": offer.name, "description": offer.description, "input_schema": offer.parameters}),
        );
        add_tools(body, tools);
        if body.get("max_tokens").is_none() {
            body["max_tokens"] = DEFAULT_MAX_TOKENS.into();
        }
    }

    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed {
        let delta = &event["delta"];
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => *reply = json!({"content": [], "usage": event["message"]["usage"]}),
            "content_block_start" => {
                let mut block = event["content_block"].clone();
                *field(&mut block, "index") = event["index"].clone();
                list(field(reply, "content")).push(block);
            }
            "content_block_delta" => {
                let block = block_for(list(field(reply, "content")), event);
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
                for (kept, name) in [("pending_stop_reason", "stop_reason"), ("stop_details", "stop_details")] {
                    if !delta[name].is_null() {
                        *field(reply, kept) = delta[name].clone();
                    }
                }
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

    fn message_so_far<'a>(&self, reply: &'a Value) -> &'a Value {
        &reply["content"]
    }

    /// Unlike OpenAI's, this input count leaves out what was read from or written to the cache.
    fn tokens(&self, usage: &Value) -> Option<Tokens> {
        usage["input_tokens"].as_u64().map(|fresh_input| Tokens {
            fresh_input,
            cached_input: count(&usage["cache_read_input_tokens"]),
            cache_write: count(&usage["cache_creation_input_tokens"]),
            output: count(&usage["output_tokens"]),
        })
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let mut blocks: Vec<Value> = Vec::new();
        for mut block in std::mem::take(body.get_mut("content")?.as_array_mut()?) {
            block.as_object_mut()?.shift_remove("index");
            // The API sends blank text blocks, and refuses them on the way back.
            let is_blank = block["type"] == "text" && block["text"].as_str().is_none_or(|text| text.trim().is_empty());
            match blocks.last_mut().filter(|last| last["type"] == "text") {
                _ if !is_blank => blocks.push(block),
                Some(last) => append(&mut last["text"], &block["text"]),
                None => {}
            }
        }
        let has_calls = blocks.iter().any(|block| block["type"] == "tool_use");
        let (message, details) = (Value::from(blocks), &body["stop_details"]);
        let stop = match Stop::of_reply(body["stop_reason"].as_str()?, has_calls) {
            // What was written before the refusal is half a reply, and no reason.
            Stop::Refused(_) => Stop::Refused(match (details["explanation"].as_str(), details["category"].as_str()) {
                (Some(explanation), _) => explanation.into(),
                (None, Some(category)) => format!("the model declined, under the provider's policy on `{category}`"),
                (None, None) => Some(self.text(&message))
                    .filter(|text| details.is_null() && !text.is_empty())
                    .unwrap_or_else(|| "the model declined".into()),
            }),
            stop => stop,
        };
        let tokens = self.tokens(&body["usage"]);
        Some(Reply { message, stop, tokens, reasoning_tokens: 0 })
    }

    fn text(&self, message: &Value) -> String {
        // Blocks that touch are parts of one passage, cut where a citation starts or ends.
        let passages = items(message).split(|block| block["type"] != "text");
        let passages =
            passages.map(|blocks| blocks.iter().filter_map(|block| block["text"].as_str()).collect::<String>());
        passages.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n").trim().into()
    }

    fn message(&self, text: &str, calls: &[PlainCall]) -> Value {
        let call = |it: &PlainCall| json!({"type": "tool_use", "id": it.id, "name": it.name, "input": it.arguments});
        let words = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
        words.into_iter().chain(calls.iter().map(call)).collect()
    }

    fn without_reasoning(&self, message: &Value) -> Value {
        items(message).iter().filter(|block| block["type"] == "text" || block["type"] == "tool_use").cloned().collect()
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

/// The block that a delta belongs to. Compatible servers do not all count from 0, or open a block before they fill it.
fn block_for<'a>(blocks: &'a mut Vec<Value>, event: &Value) -> &'a mut Value {
    let kind = match event["delta"]["type"].as_str().unwrap_or_default() {
        "input_json_delta" => "tool_use",
        "thinking_delta" | "signature_delta" => "thinking",
        "text_delta" | "citations_delta" => "text",
        _ => "",
    };
    let fits = |block: &Value| block["type"].as_str().is_some_and(|known| known.ends_with(kind));
    let numbered = blocks.iter().rposition(|block| block["index"] == event["index"] && fits(block));
    let position = numbered.or(blocks.len().checked_sub(1).filter(|last| fits(&blocks[*last]))).unwrap_or_else(|| {
        blocks.push(json!({"type": kind, "index": event["index"]}));
        blocks.len() - 1
    });
    &mut blocks[position]
}
