//! OpenAI's Chat Completions format, which vLLM, Ollama, llama.cpp and many others also speak.

use serde_json::{Value, json};

use super::{
    conversation::{Conversation, Item},
    wire::{CallShape, Reply, Stop, Streamed, Wire, append, field, items, list, openai_tokens},
};

pub(super) struct Chat;

impl Wire for Chat {
    fn address(&self) -> (&'static str, &'static str) {
        ("https://api.openai.com/v1", "chat/completions")
    }

    fn request(&self, body: &mut Value, conversation: &Conversation) {
        let messages = conversation.items.iter().map(|item| match item {
            Item::User(text) => json!({"role": "user", "content": text}),
            Item::Assistant { message, .. } => message.clone(),
            Item::Result(result) => json!({"role": "tool", "tool_call_id": result.call_id, "content": result.shown()}),
        });
        body["messages"] =
            std::iter::once(json!({"role": "system", "content": conversation.system})).chain(messages).collect();
        if !conversation.offers.is_empty() {
            let tools = conversation.offers.iter().map(|offer| {
                json!({"type": "function", "function": {"name": offer.name, "description": offer.description, "parameters": offer.parameters}})
            });
            body["tools"] = tools.collect();
        }
        if body["stream"] == true && body.get("stream_options").is_none() {
            body["stream_options"] = json!({"include_usage": true});
        }
    }

    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed {
        if !event["error"].is_null() {
            return Streamed::Error;
        }
        if reply.is_null() {
            *reply = json!({"choices": [{"message": {"role": "assistant", "content": null}}]});
        }
        if event["usage"].is_object() {
            reply["usage"] = event["usage"].clone();
        }
        let (choice, update) = (&mut reply["choices"][0], &event["choices"][0]);
        if update["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty()) {
            choice["finish_reason"] = update["finish_reason"].clone();
        }
        merge(&mut choice["message"], &update["delta"]);
        let is_blank = |value: &Value| value.is_null() || value == "";
        let says_nothing = update["delta"].as_object().is_none_or(|delta| delta.values().all(is_blank));
        if says_nothing { Streamed::Ping } else { Streamed::Progress }
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let tokens = openai_tokens(&body["usage"], "prompt_tokens", "completion_tokens");
        let choice = body.pointer_mut("/choices/0")?;
        let mut message = choice.get_mut("message").filter(|message| message.is_object())?.take();
        let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let stop = match (choice["finish_reason"].as_str()?, refusal) {
            (_, Some(refusal)) => Stop::Refused(refusal.into()),
            ("length", _) => Stop::Cut,
            ("content_filter", _) => Stop::Refused("the provider's content filter stopped the reply".into()),
            ("error", _) => return None,
            _ => Stop::Complete,
        };
        message["role"] = "assistant".into();
        if items(&message["tool_calls"]).is_empty() {
            // An empty list is refused on the way back.
            message.as_object_mut()?.shift_remove("tool_calls");
        }
        for call in message.get_mut("tool_calls").into_iter().flat_map(list) {
            *field(call, "type") = "function".into();
            call.as_object_mut()?.shift_remove("index");
        }
        Some(Reply { message, stop, tokens })
    }

    fn text(&self, message: &Value) -> String {
        let parts = items(&message["content"]).iter().filter_map(|part| part["text"].as_str());
        let text: String = message["content"].as_str().into_iter().chain(parts).collect();
        // Servers without a reasoning parser leave the reasoning at the start of the text.
        text.rsplit_once("</think>").map_or(&*text, |(_, said)| said).trim().into()
    }

    fn call_shape(&self) -> CallShape {
        CallShape {
            list: "/tool_calls",
            kind: None,
            id: "id",
            inner: Some("function"),
            arguments: "arguments",
            arguments_are_text: true,
        }
    }
}

/// Fields that this code does not know are put together too, since some providers must be sent them back.
fn merge(whole: &mut Value, delta: &Value) {
    for (name, more) in delta.as_object().into_iter().flatten() {
        let part = field(whole, name);
        match (name.as_str(), more) {
            (_, Value::Null) => {}
            ("tool_calls", Value::Array(calls)) => {
                calls.iter().for_each(|call| merge(call_for(list(part), call), call))
            }
            // Some servers repeat these in every chunk.
            ("role" | "id" | "type" | "name", Value::String(_))
                if part.as_str().is_some_and(|text| !text.is_empty()) => {}
            (_, Value::String(_)) => append(part, more),
            (_, Value::Object(_)) => merge(part, more),
            (_, Value::Array(more)) => list(part).extend_from_slice(more),
            _ => *part = more.clone(),
        }
    }
}

/// The call that a chunk belongs to. Some servers leave out `index`, or give every call the same one.
fn call_for<'a>(calls: &'a mut Vec<Value>, chunk: &Value) -> &'a mut Value {
    let id = chunk["id"].as_str().filter(|id| !id.is_empty());
    let same = calls.iter().rposition(|call| call["index"] == chunk["index"]);
    let position =
        same.filter(|position| id.is_none_or(|id| calls[*position]["id"].as_str().is_none_or(|known| known == id)));
    let position = position.unwrap_or_else(|| {
        calls.push(json!({}));
        calls.len() - 1
    });
    &mut calls[position]
}
