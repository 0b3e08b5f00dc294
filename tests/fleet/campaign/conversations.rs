//! The load on threads, and the planner and the model that answer in them.

use super::job::{Job, OF_HALF_A_REPLY};
use crate::support::*;

async fn say(job: &Job, (agent, content): (&str, Value), if_busy: &str, endings: &'static str) -> Option<String> {
    let message = json!({"agent": agent, "content": content.to_string(), "if_busy": if_busy});
    job.start(&format!("/v1/threads/{}/messages", job.number), &message, "/task_id", endings).await
}

pub async fn two_turns(job: &mut Job, if_busy: &str) -> Option<String> {
    let (last, ending) = match if_busy {
        "interrupt" => (json!({"type": "wait_signal", "name": "never"}), "cancelled"),
        _ => (call("read", json!({})), "succeeded"),
    };
    say(job, ("chat", json!([job.write("bare", "a"), last])), "queue", ending).await?;
    job.pause().await;
    say(job, ("chat", json!([job.write("bare", "b")])), if_busy, "succeeded").await
}

/// The second message races two approvals and three dispatches.
pub async fn steered(job: &mut Job) -> Option<String> {
    let pay = |part| call("pay", job.marked(part, "approve"));
    say(job, ("chat", json!([pay("a"), job.write("bare", "b"), pay("c")])), "queue", "succeeded").await?;
    job.pause().await;
    say(job, ("chat", json!([])), "steer", "succeeded").await
}

pub async fn with_a_model(job: &Job) -> Option<String> {
    say(job, ("assistant", job.marked("a", "")), "queue", "succeeded").await
}

/// The agent `chat` takes its message as a script, and stops when it hears another.
pub fn plan(request: &Value) -> Value {
    let script: Value = text(&request["task"]["input"]).parse().unwrap();
    let is_steered = request["observations"].as_array().unwrap().iter().any(|it| it["type"] == "message");
    let next = script.get(request["step"].as_u64().unwrap() as usize - 1).filter(|_| !is_steered);
    next.cloned().unwrap_or_else(|| json!({"type": "finish", "output": "Done."}))
}

/// The model calls `bare` with the user's message, and then says so. Half a reply has all but its stop reason.
pub fn stream(request: &Value, is_half: bool) -> Reply {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    let (mut deltas, mut stop) =
        (vec![json!({"role": "assistant", "content": "On "}), json!({"content": "it."})], "stop");
    if last["role"] == "user" {
        let mut arguments: Value = text(&last["content"]).parse().unwrap();
        if is_half {
            arguments["mark"] = format!("{}{OF_HALF_A_REPLY}", text(&arguments["mark"])).into();
        }
        let function = json!({"name": "bare", "arguments": arguments.to_string()});
        deltas.push(json!({"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}]}));
        stop = "tool_calls";
    }
    let choices = deltas.into_iter().map(|delta| json!({"index": 0, "delta": delta}));
    let choices = choices.chain((!is_half).then(|| json!({"index": 0, "delta": {}, "finish_reason": stop})));
    let events: String = choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))).collect();
    Reply::raw(200, "text/event-stream", events)
}
