//! OpenAI's Chat Completions format, which vLLM, Ollama, llama.cpp and many others also speak.

use leasehold_definitions::model::Tokens;
use serde_json::{Value, json};

use crate::{
    attachments::Medium,
    chat_stream::{merge, merge_message},
    conversation::{Conversation, Item},
    errors::{self, Proof},
    json_parts::{field, items, list},
    markup,
    wire::{CallShape, PlainCall, Reply, Stop, Streamed, Wire, add_tools, openai_reasoning_tokens, openai_tokens},
};

const BROKEN_OFF: [&str; 5] = ["abort", "error", "cancelled", "incomplete", "insufficient_system_resource"];

pub struct Chat;

/// Gives the replies that lack it the stand-in which such providers take, and says whether there were any. It is sent
/// only on demand, since other servers refuse a field that they do not know.
pub fn supply(proof: Proof, conversation: &mut Conversation) -> bool {
    let mut supplied = false;
    for item in &mut conversation.items {
        let Item::Assistant { message, .. } = item else { continue };
        let (places, stand_in) = match proof {
            Proof::ReasoningContent => (vec![field(message, "reasoning_content")], json!(" ")),
            Proof::ThoughtSignature => {
                let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
                let signature = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
                (calls.map(|call| field(call, "extra_content")).collect(), signature)
            }
        };
        for place in places.into_iter().filter(|place| place.is_null()) {
            (*place, supplied) = (stand_in.clone(), true);
        }
    }
    supplied
}

impl Wire for Chat {
    fn address(&self) -> (&'static str, &'static str) {
        ("https://api.openai.com/v1", "chat/completions")
    }

    fn request(&self, body: &mut Value, conversation: &Conversation) {
        let messages = conversation.items.iter().map(|item| match item {
            Item::User(text) => json!({"role": "user", "content": text}),
            Item::File(attachment) => {
                let part = |medium: Medium| match medium.is_pdf {
                    true => json!({"type": "file", "file": {"filename": medium.name, "file_data": medium.data_url()}}),
                    false => json!({"type": "image_url", "image_url": {"url": medium.data_url()}}),
                };
                let parts = |part| json!([{"type": "text", "text": attachment.note()}, part]);
                json!({"role": "user", "content": attachment.medium().map(part).map_or_else(|| attachment.note().into(), parts)})
            }
            Item::Assistant { message, .. } => message.clone(),
            Item::Result(result) => json!({"role": "tool", "tool_call_id": result.call_id, "content": result.shown()}),
        });
        body["messages"] =
            std::iter::once(json!({"role": "system", "content": conversation.system})).chain(messages).collect();
        let tools = conversation.offers.iter().map(|offer| {
            json!({"type": "function", "function": {"name": offer.name, "description": offer.description, "parameters": offer.parameters}})
        });
        add_tools(body, tools);
        if body["stream"] == true && body.get("stream_options").is_none() {
            body["stream_options"] = json!({"include_usage": true});
        }
    }

    fn absorb(&self, reply: &mut Value, event: &Value) -> Streamed {
        if errors::inside(event).is_some() {
            return Streamed::Error;
        }
        if reply.is_null() {
            *reply = json!({"choices": [{"message": {"role": "assistant", "content": null}}]});
        }
        if event["usage"].is_object() {
            reply["usage"] = event["usage"].clone();
        }
        // Under `params.n` there are further choices, whose words must not get into the first.
        let update = items(&event["choices"]).iter().find(|update| update["index"].as_u64().unwrap_or(0) == 0);
        let (choice, update) = (&mut reply["choices"][0], update.unwrap_or(&Value::Null));
        for name in ["finish_reason", "native_finish_reason"] {
            // A closing "stop" does not take back an earlier word that the reply is not whole.
            let is_open = choice[name].as_str().is_none_or(|known| Stop::of(known) == Stop::Complete);
            if is_open && update[name].as_str().is_some_and(|reason| !reason.is_empty()) {
                choice[name] = update[name].clone();
            }
        }
        let is_last = choice["finish_reason"].is_string();
        match &update["delta"] {
            delta @ Value::Object(_) => merge(&mut choice["message"], delta),
            _ => merge_message(&mut choice["message"], &update["message"], is_last),
        }
        let is_blank = |value: &Value| value.is_null() || value == "";
        let says_nothing = update["delta"].as_object().is_none_or(|delta| delta.values().all(is_blank));
        if says_nothing { Streamed::Ping } else { Streamed::Progress }
    }

    fn message_so_far<'a>(&self, reply: &'a Value) -> &'a Value {
        &reply["choices"][0]["message"]
    }

    fn tokens(&self, usage: &Value) -> Option<Tokens> {
        openai_tokens(usage, "prompt_tokens", "completion_tokens")
    }

    fn read(&self, mut body: Value) -> Option<Reply> {
        let tokens = self.tokens(&body["usage"]);
        let reasoning_tokens = openai_reasoning_tokens(&body["usage"], "prompt_tokens", "completion_tokens");
        let choice = body.pointer_mut("/choices/0")?;
        let mut message = choice.get_mut("message").filter(|message| message.is_object())?.take();
        // The older form of a call.
        if let Some(call) =
            message.as_object_mut()?.shift_remove("function_call").filter(|call| call["name"].is_string())
            && items(&message["tool_calls"]).is_empty()
        {
            message["tool_calls"] = json!([{"function": call}]);
        }
        let stop = Stop::of_reply(choice["finish_reason"].as_str()?, !items(&message["tool_calls"]).is_empty());
        // A router may call a reply whole that the provider behind it did not.
        let native = choice["native_finish_reason"].as_str().map(Stop::of);
        let stop = match (message["refusal"].as_str().filter(|refusal| !refusal.is_empty()), native) {
            (Some(refusal), _) => Stop::Refused(refusal.into()),
            (_, Some(native @ (Stop::Slip(_) | Stop::Cut | Stop::Full | Stop::Refused(_)))) => native,
            // Any other word may be that provider's own for a whole reply.
            (_, Some(Stop::Unfinished(word))) if BROKEN_OFF.contains(&&*word.to_ascii_lowercase()) => {
                Stop::Unfinished(word)
            }
            _ => stop,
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
        Some(Reply { message, stop, tokens, reasoning_tokens })
    }

    fn text(&self, message: &Value) -> String {
        let is_text = |part: &&Value| part["type"] != "thinking" && part["type"] != "reasoning";
        let parts = items(&message["content"]).iter().filter(is_text).filter_map(|part| part["text"].as_str());
        let text: String = message["content"].as_str().into_iter().chain(parts).collect();
        let is_parsed = ["reasoning", "reasoning_content"]
            .iter()
            .any(|name| message[name].as_str().is_some_and(|it| !it.is_empty()));
        markup::without_reasoning(&text, is_parsed).into()
    }

    fn message(&self, text: &str, calls: &[PlainCall]) -> Value {
        let mut message = json!({"role": "assistant", "content": (!text.is_empty()).then_some(text)});
        for PlainCall { id, name, arguments } in calls {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            list(field(&mut message, "tool_calls")).push(json!({"id": id, "type": "function", "function": function}));
        }
        message
    }

    fn without_reasoning(&self, message: &Value) -> Value {
        let only = |object: &Value, names: &[&str]| -> Value {
            names.iter().filter_map(|name| Some((*name, object.get(name)?.clone()))).collect()
        };
        let (mut kept, text) =
            (only(message, &["role", "content", "refusal", "annotations", "tool_calls"]), self.text(message));
        if !message["content"].is_null() && message["content"].as_str().is_none_or(|whole| whole.trim() != text.trim())
        {
            kept["content"] = text.into();
        }
        let calls = kept.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        calls.for_each(|call| *call = only(call, &["id", "type", "function"]));
        kept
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
