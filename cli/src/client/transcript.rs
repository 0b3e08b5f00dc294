//! Prints a transcript for people.

use leasehold_base::json;
use leasehold_models::transcript::Transcript;
use serde_json::Value;

use crate::output::{self, or_blank, safe, safe_lines};

pub(super) fn show(transcript: &Transcript) {
    let Transcript { step, agent_version, model, exact, messages, tools, reply, .. } = transcript;
    let tools: Vec<_> = tools.iter().map(|tool| json::text(&tool["function"]["name"])).collect();
    let step = format!("{step}, of version {agent_version}");
    output::fields([("step", step), ("model", model.to_string()), ("tools", tools.join(", "))]);
    for message in messages {
        let at = message["tool_call_id"].as_str().and_then(|id| transcript.observed_at.get(id));
        let heading =
            format!("{}{}", json::text(&message["role"]), or_blank(at.map(|at| format!(", {}", output::time(*at)))));
        show_message(&heading, message);
    }
    show_message("reply", reply);
    if !exact {
        eprintln!("This may differ from what was sent, since some of that is no longer stored.");
    }
}

/// Its text is indented, so that none of it can pass for a heading.
fn show_message(heading: &str, message: &Value) {
    output::line(format_args!("\n[{}]", safe(heading)));
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
    let calls = calls.map(|call| format!("calls {} {}", json::text(&call["name"]), json::text(&call["arguments"])));
    for text in message["content"].as_str().map(str::to_owned).into_iter().chain(calls) {
        safe_lines(&text).lines().for_each(|line| output::line(format_args!("  {line}")));
    }
}
