//! Strict stand-ins for the three model APIs. Each refuses, with a 400, what its provider would, and streams its
//! replies in small pieces.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
};

use axum::body::Body;
use futures::{StreamExt, stream};

use super::{Reply, Seen, Value, World, json, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
}

pub const PRIVATE_REASONING: &str = "private reasoning";

/// What the model does with one request.
#[derive(Clone)]
pub enum Turn {
    /// Text, and calls as (id, name, arguments as written).
    Say(String, Vec<(String, String, String)>),
    /// The same, with the finish reason that says the length limit was hit.
    Cut(Box<Turn>),
    /// Half of the stream, and then this.
    Break(Box<Turn>, Break),
    Refusal,
    Error(u16, Value),
}

#[derive(Clone, Copy)]
pub enum Break {
    Close,
    ErrorEvent,
    Pings,
}

impl Turn {
    pub fn say(text: &str) -> Self {
        Self::Say(text.into(), Vec::new())
    }

    /// Ids are made up when the reply is.
    pub fn calls<const N: usize>(calls: [(&str, Value); N]) -> Self {
        Self::Say(
            "On it.".into(),
            calls.map(|(name, arguments)| ("NEW".into(), name.into(), arguments.to_string())).into(),
        )
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::calls([(name, arguments)])
    }
}

/// A request that was accepted, in terms that do not depend on its format.
#[derive(Clone, Debug, Default)]
pub struct Heard {
    pub tools: Vec<String>,
    pub user: Vec<String>,
    pub results: Vec<String>,
    /// How many of the model's signed reasoning blocks came back.
    pub reasonings: usize,
}

impl Heard {
    pub fn results(&self) -> Value {
        self.results.iter().map(|result| serde_json::from_str::<Value>(result).unwrap()).collect()
    }
}

#[derive(Clone)]
pub struct Provider {
    api: Api,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: Vec<Turn>,
    heard: Vec<Heard>,
    rejections: Vec<String>,
    max_bytes: Option<usize>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn is_name(name: &Value) -> bool {
    name.as_str().is_some_and(|name| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    })
}

/// Checks that each call has a sound id, name and arguments, and exactly one result before anything else is said.
#[derive(Default)]
struct Pairing {
    heard: Heard,
    ids: HashSet<String>,
    open: Vec<String>,
}

impl Pairing {
    fn call(&mut self, id: &Value, name: &Value, arguments: &Value) -> Result<(), String> {
        require(is_name(id) && self.ids.insert(id.to_string()), "call ids must be valid and unique")?;
        self.open.push(text(id).into());
        require(is_name(name) && arguments.is_object(), "a call needs a valid name and an object of arguments")
    }

    fn result(&mut self, id: &Value, content: &Value) -> Result<(), String> {
        let position = self.open.iter().position(|open| id == open.as_str()).ok_or("a result without its call")?;
        self.open.remove(position);
        self.heard.results.push(text(content).into());
        Ok(())
    }

    fn settled(&self) -> Result<(), String> {
        require(self.open.is_empty(), "a call without its result")
    }

    fn user(&mut self, content: &Value) -> Result<(), String> {
        // A file comes as a note and then the file itself.
        self.heard.user.push(text(content.pointer("/0/text").unwrap_or(content)).into());
        self.settled().and(require(content != "", "empty text"))
    }

    fn tool(&mut self, name: &Value, schema: &Value) -> Result<(), String> {
        require(
            is_name(name) && !self.heard.tools.iter().any(|known| known == name),
            "tool names must be valid and unique",
        )?;
        self.heard.tools.push(text(name).into());
        require(["anyOf", "oneOf", "allOf"].iter().all(|it| schema.get(it).is_none()), "no alternatives at the root")?;
        require(schema["type"] == "object", "a tool's schema must be an object")
    }
}

fn parsed(arguments: &Value) -> Value {
    arguments.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// Anthropic binds a thinking block to everything before it.
fn signature(request: &Value, messages_before: usize) -> String {
    let mut hasher = DefaultHasher::new();
    json!([request["system"], request["tools"], items(&request["messages"])[..messages_before]])
        .to_string()
        .hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Anthropic];

    pub fn name(self) -> &'static str {
        ["openai-chat", "openai-responses", "anthropic"][self as usize]
    }

    fn check(self, seen: &Seen) -> Result<Heard, String> {
        let (request, mut pairing) = (&seen.json, Pairing::default());
        require(
            seen.target == ["/model/v1/chat/completions", "/model/v1/responses", "/model/v1/messages"][self as usize],
            "no such route",
        )?;
        let has_key = match self {
            Self::Anthropic => {
                seen.header("x-api-key") == "model-key" && seen.header("anthropic-version") == "2023-06-01"
            }
            _ => seen.header("authorization") == "Bearer model-key",
        };
        require(has_key && request["model"] == "m", "wrong key or model")?;
        require(request["tools"] != json!([]), "an empty list of tools")?;
        match self {
            Self::Chat => check_chat(request, &mut pairing)?,
            Self::Responses => check_responses(request, &mut pairing)?,
            Self::Anthropic => check_anthropic(request, &mut pairing)?,
        }
        pairing.settled().map(|()| pairing.heard)
    }

    /// The reply as one body, and as a stream of events. It used 1,000 input tokens, 600 of them cached, and 50 output.
    pub fn reply(
        self,
        request: &Value,
        said: &str,
        calls: &[(String, String, String)],
        stop: usize,
    ) -> (Value, Vec<Value>) {
        let halves =
            |text: &str| <[&str; 2]>::from(text.split_at(text.floor_char_boundary(text.len() / 2))).map(str::to_owned);
        let mut events = Vec::new();
        let whole = match self {
            Self::Chat => {
                let mut delta = |delta: Value| {
                    events.push(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
                };
                delta(json!({"role": "assistant", "content": null}));
                halves(PRIVATE_REASONING).into_iter().for_each(|part| delta(json!({"reasoning_content": part})));
                halves(said)
                    .into_iter()
                    .for_each(|part| delta(json!({if stop == 2 { "refusal" } else { "content" }: part})));
                let extra = json!({"google": {"thought_signature": "signed"}});
                for (index, (id, name, arguments)) in calls.iter().enumerate() {
                    delta(
                        json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": {"name": name}, "extra_content": extra}]}),
                    );
                    halves(arguments).into_iter().for_each(|part| {
                        delta(json!({"tool_calls": [{"index": index, "function": {"arguments": part}}]}))
                    });
                }
                // Many servers say "stop" even when they made calls.
                let (finish_reason, usage) = (
                    ["stop", "length", "stop"][stop],
                    json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens": 50}),
                );
                events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}));
                events.extend(
                    (request["stream_options"]["include_usage"] == true)
                        .then(|| json!({"choices": [], "usage": usage})),
                );
                let calls = calls.iter().map(|(id, name, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, "extra_content": extra}));
                let message = json!({"role": "assistant", "content": said, "reasoning_content": PRIVATE_REASONING, "tool_calls": calls.collect::<Value>()});
                json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage})
            }
            Self::Responses => {
                let part = if stop == 2 {
                    json!({"type": "refusal", "refusal": said})
                } else {
                    json!({"type": "output_text", "text": said})
                };
                let mut output = vec![
                    json!({"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": PRIVATE_REASONING}], "encrypted_content": "signed"}),
                    json!({"type": "message", "role": "assistant", "phase": if calls.is_empty() { "final_answer" } else { "commentary" }, "content": [part]}),
                ];
                output.extend(calls.iter().map(|(id, name, arguments)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})));
                events.extend(output.iter().map(|item| json!({"type": "response.output_item.done", "item": item})));
                let status = ["completed", "incomplete", "completed"][stop];
                let whole = json!({"status": status, "error": null, "output": output, "usage": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 600}, "output_tokens": 50}});
                events.push(json!({"type": format!("response.{status}"), "response": whole}));
                whole
            }
            Self::Anthropic => {
                let signed = signature(request, items(&request["messages"]).len());
                let usage = json!({"input_tokens": 300, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 100, "output_tokens": 1});
                events.push(json!({"type": "message_start", "message": {"usage": usage}}));
                let mut index = 0;
                let mut block = |start: Value, deltas: Vec<Value>| {
                    events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
                    events.extend(
                        deltas
                            .into_iter()
                            .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
                    );
                    events.extend([json!({"type": "content_block_stop", "index": index}), json!({"type": "ping"})]);
                    index += 1;
                };
                let pieces = |kind: &str, field: &str, text: &str| {
                    halves(text).map(|part| json!({"type": kind, field: part})).to_vec()
                };
                block(
                    json!({"type": "thinking", "thinking": ""}),
                    [
                        pieces("thinking_delta", "thinking", PRIVATE_REASONING),
                        pieces("signature_delta", "signature", &signed),
                    ]
                    .concat(),
                );
                block(json!({"type": "text", "text": ""}), pieces("text_delta", "text", said));
                for (id, name, arguments) in calls {
                    block(
                        json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                        pieces("input_json_delta", "partial_json", arguments),
                    );
                }
                let stop_reason =
                    [if calls.is_empty() { "end_turn" } else { "tool_use" }, "max_tokens", "refusal"][stop];
                events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 50}}));
                events.push(json!({"type": "message_stop"}));
                let mut content = vec![
                    json!({"type": "thinking", "thinking": PRIVATE_REASONING, "signature": signed}),
                    json!({"type": "text", "text": said}),
                ];
                content.extend(calls.iter().map(|(id, name, arguments)| json!({"type": "tool_use", "id": id, "name": name, "input": parsed(&json!(arguments))})));
                let mut whole = json!({"content": content, "stop_reason": stop_reason, "usage": usage});
                whole["usage"]["output_tokens"] = 50.into();
                whole
            }
        };
        (whole, events)
    }
}

fn check_chat(request: &Value, pairing: &mut Pairing) -> Result<(), String> {
    require(request["stream"] == true || request.get("stream_options").is_none(), "stream_options needs stream")?;
    items(&request["tools"])
        .iter()
        .try_for_each(|tool| pairing.tool(&tool["function"]["name"], &tool["function"]["parameters"]))?;
    for message in items(&request["messages"]) {
        match text(&message["role"]) {
            "system" => {}
            "user" => pairing.user(&message["content"])?,
            "tool" => pairing.result(&message["tool_call_id"], &message["content"])?,
            _ => {
                pairing.settled()?;
                // Another model's reply needs stand-ins, as at DeepSeek and at Gemini.
                let (reasoning, signature) = match message["reasoning_content"] == " " {
                    true => (" ", "skip_thought_signature_validator"),
                    false => (PRIVATE_REASONING, "signed"),
                };
                require(
                    message["reasoning_content"] == reasoning && message["tool_calls"] != json!([]),
                    "reasoning_content must be passed back",
                )?;
                pairing.heard.reasonings += usize::from(reasoning == PRIVATE_REASONING);
                for call in items(&message["tool_calls"]) {
                    require(
                        call["extra_content"]["google"]["thought_signature"] == signature,
                        "a call lacks its thought_signature",
                    )?;
                    pairing.call(&call["id"], &call["function"]["name"], &parsed(&call["function"]["arguments"]))?;
                }
            }
        }
    }
    Ok(())
}

fn check_responses(request: &Value, pairing: &mut Pairing) -> Result<(), String> {
    require(
        request["store"] == false && [json!(["reasoning.encrypted_content"]), json!([])].contains(&request["include"]),
        "nothing is stored here",
    )?;
    items(&request["tools"]).iter().try_for_each(|tool| pairing.tool(&tool["name"], &tool["parameters"]))?;
    let input = items(&request["input"]);
    for (index, item) in input.iter().enumerate() {
        match text(&item["type"]) {
            "message" if item["role"] == "user" => pairing.user(&item["content"])?,
            // Only a message that this API made has parts, and is tied to a reasoning item.
            "message" if item["content"].is_string() => pairing.settled()?,
            "message" => {
                pairing.heard.reasonings += 1;
                require(
                    item["phase"].is_string() && input[index - 1]["encrypted_content"] == "signed",
                    "a message without its reasoning item",
                )?;
            }
            "function_call" => pairing.call(&item["call_id"], &item["name"], &parsed(&item["arguments"]))?,
            "function_call_output" => pairing.result(&item["call_id"], &item["output"])?,
            _ => pairing.settled()?,
        }
    }
    Ok(())
}

fn check_anthropic(request: &Value, pairing: &mut Pairing) -> Result<(), String> {
    require(request["max_tokens"].is_u64(), "max_tokens is required")?;
    require(
        (1..=4).contains(&request.to_string().matches("\"cache_control\"").count()),
        "one to four cache breakpoints",
    )?;
    items(&request["tools"]).iter().try_for_each(|tool| pairing.tool(&tool["name"], &tool["input_schema"]))?;
    for (index, message) in items(&request["messages"]).iter().enumerate() {
        require(
            message["role"] == ["user", "assistant"][index % 2] && !items(&message["content"]).is_empty(),
            "roles must alternate",
        )?;
        for (position, block) in items(&message["content"]).iter().enumerate() {
            match text(&block["type"]) {
                "text" if index % 2 == 0 => pairing.user(&block["text"])?,
                "text" => require(block["text"] != "", "text blocks must not be empty")?,
                "image" | "document" => pairing.settled()?,
                "tool_use" => pairing.call(&block["id"], &block["name"], &block["input"])?,
                "tool_result" => pairing.result(&block["tool_use_id"], &block["content"])?,
                _ => {
                    let expected = json!({"type": "thinking", "thinking": PRIVATE_REASONING, "signature": signature(request, index)});
                    require(position == 0 && *block == expected, "invalid signature in thinking block")?;
                    pairing.heard.reasonings += 1;
                }
            }
        }
        if index % 2 == 0 {
            pairing.settled()?;
        }
    }
    Ok(())
}

impl Provider {
    /// Serves `WORLD/model/v1`. Each accepted request takes the next turn of the script.
    pub fn start(world: &World, api: Api, script: impl IntoIterator<Item = Turn>) -> Self {
        let provider = Self {
            api,
            state: Arc::new(Mutex::new(State { script: script.into_iter().collect(), ..State::default() })),
        };
        let serving = provider.clone();
        world.answer("model", move |seen| serving.serve(seen));
        provider
    }

    pub fn limit_context(&self, max_bytes: usize) {
        self.state.lock().unwrap().max_bytes = Some(max_bytes);
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.state.lock().unwrap().heard.clone()
    }

    pub fn rejections(&self) -> Vec<String> {
        self.state.lock().unwrap().rejections.clone()
    }

    /// The last request, once it is sure that none was refused.
    #[track_caller]
    pub fn last(&self) -> Heard {
        assert_eq!(self.rejections(), [""; 0], "{:?}", self.api);
        self.heard().pop().unwrap()
    }

    fn serve(&self, seen: &Seen) -> Reply {
        let mut state = self.state.lock().unwrap();
        let too_long = if self.api == Api::Anthropic { "prompt is too long" } else { "context_length_exceeded" };
        match require(state.max_bytes.is_none_or(|max| seen.text.len() <= max), too_long)
            .and_then(|()| self.api.check(seen))
        {
            Ok(heard) => state.heard.push(heard),
            Err(problem) => {
                state.rejections.push(problem.clone());
                return Reply::status(400, json!({"error": {"type": "invalid_request_error", "message": problem}}));
            }
        }
        let (turn, stop, broken) = match state.script[state.heard.len() - 1].clone() {
            Turn::Error(status, error) => return Reply::status(status, json!({"error": error})),
            Turn::Refusal => (Turn::say("I will not."), 2, None),
            Turn::Cut(turn) => (*turn, 1, None),
            Turn::Break(turn, how) => (*turn, 0, Some(how)),
            turn => (turn, 0, None),
        };
        let Turn::Say(said, mut calls) = turn else { unreachable!("only what is said can be cut") };
        (0..).zip(&mut calls).for_each(|(n, (id, ..))| *id = id.replace("NEW", &format!("call_{}_{n}", seen.earlier)));
        let (whole, mut events) = self.api.reply(&seen.json, &said, &calls, stop);
        if seen.json["stream"] != true {
            return Reply::ok(whole);
        }
        // All of the calls' text has arrived by then: only the word that the reply is whole is missing.
        events.truncate(events.len() - broken.map_or(0, |_| if self.api == Api::Chat { 2 } else { 1 }));
        events.extend(
            matches!(broken, Some(Break::ErrorEvent))
                .then(|| json!({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}})),
        );
        let end = (broken.is_none() && self.api == Api::Chat).then(|| "data: [DONE]\n\n".to_owned());
        let frames =
            stream::iter(events.iter().map(|event| format!("data: {event}\r\n\r\n")).chain(end).collect::<Vec<_>>());
        let ping = async |_| {
            (
                tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                ": ping\n\ndata: {\"type\": \"ping\"}\n\n".to_owned(),
            )
                .1
        };
        let pings = stream::iter(0..if matches!(broken, Some(Break::Pings)) { 2000 } else { 0 }).then(ping);
        Reply::raw(200, "text/event-stream", Body::from_stream(frames.chain(pings).map(Ok::<_, std::io::Error>)))
    }
}
