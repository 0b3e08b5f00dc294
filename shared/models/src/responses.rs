//! OpenAI's Responses format. Nothing is stored at the provider, so reasoning travels encrypted in the history.

use leasehold_definitions::model::Tokens;
use serde_json::{Value, json};

use crate::{
    conversation::{Conversation, Item},
    json_parts::{append, field, items, list},
    wire::{
        CallShape, FILTERED, PlainCall, Reply, Stop, Streamed, Wire, add_tools, openai_reasoning_tokens, openai_tokens,
    },
};

pub struct Responses;

impl Wire for Responses {
    fn address(&self) -> (&'static str, &'static str) {
        ("https://api.openai.com/v1", "responses")
    }

    fn request(&self, body: &mut Value, conversation: &Conversation) {
        let input = conversation.items.iter().flat_map(|item| match item {
            Item::User(text) => vec![json!({"type": "message", "role": "user", "content": text})],
            Item::File(attachment) => {
                let part = attachment.medium().map(|medium| match medium.is_pdf {
                    true => json!({"type": "input_file", "filename": medium.name, "file_data": medium.data_url()}),
                    false => json!({"type": "input_image", "image_url": medium.data_url(), "detail": "auto"}),
                });
                let parts: Value =
                    [json!({"type": "input_text", "text": attachment.note()})].into_iter().chain(part).collect();
                vec![json!({"type": "message", "role": "user", "content": parts})]
            }
            Item::Assistant { message, .. } => items(message).to_vec(),
            Item::Result(result) => {
                vec![json!({"type": "function_call_output", "call_id": result.call_id, "output": result.shown()})]
            }
        });
        body["instructions"] = conversation.system.as_str().into();
        body["input"] = input.collect();
        // Strict mode takes only a subset of JSON Schema. The gate checks the arguments against all of it.
        let tools = conversation.offers.iter().map(|offer| {
            json!({"type": "function", "name": offer.name, "description": offer.description, "parameters": offer.parameters, "strict": false})
        });
        add_tools(body, tools);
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
            "response.output_item.added" => list(field(reply, "begun")).push(event["item"].clone()),
            "response.function_call_arguments.delta" => {
                append(field(begun(reply, event), "arguments"), &event["delta"])
            }
            "response.output_text.delta" => {
                let content = list(field(begun(reply, event), "content"));
                content.extend(content.is_empty().then(|| json!({"type": "output_text", "text": ""})));
                append(field(&mut content[0], "text"), &event["delta"]);
            }
            "response.output_item.done" => list(field(reply, "output")).push(event["item"].clone()),
            "response.completed" | "response.incomplete" => {
                // Some servers do not repeat all the items in their last event, and some never close them.
                let sources =
                    [field(reply, "begun").take(), field(reply, "output").take(), event["response"]["output"].clone()];
                *reply = event["response"].clone();
                *field(reply, "output") =
                    sources.iter().map(items).max_by_key(|output| output.len()).unwrap_or_default().into();
                return Streamed::Done;
            }
            "response.failed" | "error" => return Streamed::Error,
            "ping" | "keepalive" | "response.in_progress" => return Streamed::Ping,
            _ => {}
        }
        Streamed::Progress
    }

    fn message_so_far<'a>(&self, reply: &'a Value) -> &'a Value {
        reply.get("begun").unwrap_or(&reply["output"])
    }

    fn tokens(&self, usage: &Value) -> Option<Tokens> {
        openai_tokens(usage, "input_tokens", "output_tokens")
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let message = body.get_mut("output").filter(|output| output.is_array())?.take();
        let refusal =
            messages(&message).flat_map(|message| items(&message["content"])).find_map(|part| part["refusal"].as_str());
        let stop = match (body["status"].as_str()?, refusal) {
            ("completed", Some(refusal)) => Stop::Refused(refusal.into()),
            ("completed", None) if items(&message).iter().all(|item| item["status"] != "incomplete") => {
                let has_calls = items(&message).iter().any(|item| item["type"] == "function_call");
                let only_comments = !self.text(&message).is_empty() && messages(&message).all(is_commentary);
                if only_comments && !has_calls { Stop::Paused } else { Stop::Complete }
            }
            ("incomplete", _) if body["incomplete_details"]["reason"] == "content_filter" => {
                Stop::Refused(FILTERED.into())
            }
            ("completed" | "incomplete", _) => Stop::Cut,
            (other, _) => Stop::Unfinished(other.into()),
        };
        let tokens = self.tokens(&body["usage"]);
        let reasoning_tokens = openai_reasoning_tokens(&body["usage"], "input_tokens", "output_tokens");
        Some(Reply { message, stop, tokens, reasoning_tokens })
    }

    /// Commentary tells what the model is about to do, and is no part of an answer.
    fn text(&self, output: &Value) -> String {
        let has_answer = !messages(output).all(is_commentary);
        let said = messages(output).filter(|message| !has_answer || !is_commentary(message));
        let text =
            |message: &Value| items(&message["content"]).iter().filter_map(|part| part["text"].as_str()).collect();
        said.map(text).collect::<Vec<String>>().join("\n\n").trim().into()
    }

    fn message(&self, text: &str, calls: &[PlainCall]) -> Value {
        let call = |PlainCall { id, name, arguments }: &PlainCall| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        let words = (!text.is_empty()).then(|| json!({"type": "message", "role": "assistant", "content": text}));
        words.into_iter().chain(calls.iter().map(call)).collect()
    }

    fn without_reasoning(&self, output: &Value) -> Value {
        items(output)
            .iter()
            .filter(|item| item["type"] == "message" || item["type"] == "function_call")
            .cloned()
            .collect()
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

fn messages(output: &Value) -> impl Iterator<Item = &Value> {
    items(output).iter().filter(|item| item["type"] == "message")
}

fn is_commentary(message: &Value) -> bool {
    message["phase"] == "commentary"
}

/// The item that a delta belongs to.
fn begun<'a>(reply: &'a mut Value, event: &Value) -> &'a mut Value {
    let begun = list(field(reply, "begun"));
    begun.extend(begun.is_empty().then(|| json!({"type": "message", "role": "assistant"})));
    let position = begun.iter().rposition(|item| item["id"] == event["item_id"]).unwrap_or(begun.len() - 1);
    &mut begun[position]
}
