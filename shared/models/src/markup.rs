//! What a server leaves in a model's text when it has no parser for that model: reasoning, and calls.

use leasehold_base::json;
use serde_json::Value;

/// How the chat templates of open models begin a call.
const CALL_MARKS: &[&str] = &[
    "<tool_call>",
    "<tool_calls>",
    "<minimax:tool_call>",
    "<seed:tool_call>",
    "<function=",
    "<function_call",
    "<invoke name=",
    "<|python_tag|>",
    "<|tool_call",
    "<|tool▁call",
    "<｜tool▁call",
    "<｜DSML｜",
    "<|START_ACTION|>",
    "<TOOLCALL>",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "```tool_code",
    "to=functions.",
];

/// The text after the reasoning that leads it. An answer may itself speak of the tags, and loses nothing by that.
/// `is_parsed` says that the server has put the reasoning elsewhere.
pub fn without_reasoning(text: &str, is_parsed: bool) -> &str {
    let text = text.trim();
    if let Some(reasoning) = text.strip_prefix("<think>") {
        return reasoning.split_once("</think>").map_or("", |(_, said)| said.trim());
    }
    // Some templates write the opening tag into the prompt, so that only the closing one is seen.
    let Some((before, said)) = text.split_once("</think>") else { return text };
    let is_mention = before.contains("<think>")
        || is_quoting(before)
        || before.trim_end().ends_with(':')
        || (before.ends_with(' ') && !said.starts_with('\n'))
        || json::parse(text.as_bytes()).is_ok();
    if is_parsed || is_mention || said.trim().is_empty() { text } else { said.trim() }
}

/// Of a text that is still being written, what can be shown: nothing that may turn out to open reasoning or a call.
pub fn speakable(text: &str) -> &str {
    let may_open =
        |rest: &str| CALL_MARKS.iter().chain(&["<think>"]).any(|mark| rest.starts_with(mark) || mark.starts_with(rest));
    let held_back = text.match_indices(['<', '[', '`']).map(|(at, _)| at).find(|at| may_open(&text[*at..]));
    text[..held_back.unwrap_or(text.len())].trim_end()
}

/// Whether what follows this text stands in quotes or in code.
fn is_quoting(before: &str) -> bool {
    before.ends_with(['"', '\'', '`']) || before.matches("```").count() % 2 == 1
}

/// Whether the text is, or holds, a call of one of these tools that the server did not recognise as one.
pub fn has_call<'a>(text: &str, tools: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_call = |(at, _): (usize, _)| {
        at == 0 || (!text[..at].ends_with('`') && tools.clone().any(|tool| text[at..].contains(tool)))
    };
    let is_bare_call = |call: &Value| {
        let call = call.get("function").filter(|inner| inner.is_object()).unwrap_or(call);
        tools.clone().any(|tool| call["name"] == tool) && (call.get("arguments").or(call.get("parameters"))).is_some()
    };
    CALL_MARKS.iter().any(|mark| text.match_indices(mark).any(is_call))
        || json::parse(unfenced(text).as_bytes()).is_ok_and(|json| is_bare_call(json.get(0).unwrap_or(&json)))
}

pub fn unfenced(text: &str) -> &str {
    text.trim_start_matches("```json").trim_matches('`')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_removed_and_no_part_of_the_answer() {
        for text in ["<think>a</think>End with </think>.", "a\n</think>\n\nEnd with </think>.", "End with </think>."] {
            assert_eq!(without_reasoning(text, false), "End with </think>.");
        }
        for answer in [
            "Use <think>a</think> tags.",
            "Write `</think>` last.",
            r#"{"t": "a</think>b"}"#,
            "```\n</think>\n```",
            "The log ends with:\n</think>\nwhich is a bug.",
        ] {
            assert_eq!(without_reasoning(answer, false), answer);
        }
        assert_eq!(without_reasoning("a</think>b", true), "a</think>b");
        assert_eq!(without_reasoning("<think>I wonder", false), "");
    }

    #[test]
    fn a_call_in_the_text_is_noticed_and_a_mention_of_one_is_not() {
        let has_call = |text| has_call(text, ["stock"].into_iter());
        for call in [
            "Let me look.\n<tool_call>\n{\"name\": \"stock\"}\n</tool_call>",
            "<function=stokc>{}</function>",
            "[TOOL_CALLS]stock[ARGS]{}",
            "```json\n{\"name\": \"stock\", \"parameters\": {}}\n```",
        ] {
            assert!(has_call(call), "{call}");
        }
        for answer in
            ["The stock is 3.", "A `<tool_call>` tag wraps a call of stock.", r#"{"name": "stock", "left": 3}"#]
        {
            assert!(!has_call(answer), "{answer}");
        }
    }
}
