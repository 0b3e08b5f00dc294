//! OpenAI's Responses format. Nothing is stored at the provider, so reasoning travels encrypted in the history.

use serde_json::{Value, json};

use super::{
    conversation::{Conversation, Item},
    wire::{CallShape, Reply, Stop, Streamed, Wire, field, items, list, openai_tokens},
};

pub(super) struct Responses;

impl Wire for Responses {
    fn address(&self) -> (&'static str, &'static str) {
        ("https://api.openai.com/v1", "responses")
    }

    fn request(&self, body: &mut Value, conversation: &Conversation) {
        let input = conversation.items.iter().flat_map(|item| match item {
            Item::User(text) => vec![json!({"type": "message", "role": "user", "content": text})],
            Item::Assistant { message, .. } => items(message).to_vec(),
            Item::Result(result) => {
                vec![json!({"type": "function_call_output", "call_id": result.call_id, "output": result.shown()})]
            }
        });
        body["instructions"] = conversation.system.as_str().into();
        body["input"] = input.collect();
        if !conversation.offers.is_empty() {
            // Strict mode takes only a subset of JSON Schema. The gate checks the arguments against all of it.
            let tools = conversation.offers.iter().map(|offer| {
                json!({"type": "function", "name": offer.name, "description": offer.description, "parameters": offer.parameters, "strict": false})
            });
            body["tools"] = tools.collect();
        }
        let cache_key = conversation.task.to_string();
        for (name, value) in [
            ("store", json!(false)),
            ("include", json!(["reasoning.encrypted_content"])),
            ("prompt_cache_key", json!(cache_key)),
        ] {
            if body.get(name).is_none() {
                body[name] = value;
            }
        }
    }

    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.done" => list(field(reply, "output")).push(event["item"].clone()),
            "response.completed" | "response.incomplete" => {
                // Some servers do not repeat the items in their last event.
                let streamed = std::mem::take(list(field(reply, "output")));
                *reply = event["response"].clone();
                if items(&reply["output"]).is_empty() {
                    *field(reply, "output") = streamed.into();
                }
                return Streamed::Done;
            }
            "response.failed" | "error" => return Streamed::Error,
            "ping" | "keepalive" | "response.in_progress" => return Streamed::Ping,
            _ => {}
        }
        Streamed::Progress
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let message = body.get_mut("output").filter(|output| output.is_array())?.take();
        let refusal = parts(&message).find_map(|part| part["refusal"].as_str());
        let stop = match (body["status"].as_str()?, refusal) {
            ("completed", Some(refusal)) => Stop::Refused(refusal.into()),
            ("completed", None) if items(&message).iter().all(|item| item["status"] != "incomplete") => Stop::Complete,
            ("incomplete", _) if body["incomplete_details"]["reason"] == "content_filter" => {
                Stop::Refused("the provider's content filter stopped the reply".into())
            }
            ("completed" | "incomplete", _) => Stop::Cut,
            _ => return None,
        };
        Some(Reply { message, stop, tokens: openai_tokens(&body["usage"], "input_tokens", "output_tokens") })
    }

    fn text(&self, message: &Value) -> String {
        parts(message).filter_map(|part| part["text"].as_str()).collect::<String>().trim().into()
    }

    fn call_shape(&self) -> CallShape {
        CallShape {
            list: "",
            kind: Some("function_call"),
            id: "call_id",
            inner: None,
            arguments: "arguments",
            arguments_are_text: true,
        }
    }
}

fn parts(output: &Value) -> impl Iterator<Item = &Value> {
    items(output).iter().filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]))
}
