//! Puts a streamed Chat Completions message together. Compatible servers number and wrap its pieces in many ways.

use leasehold_base::json;
use serde_json::{Value, json};

use crate::json_parts::{append, field, items, list};

/// Fields that come a few characters at a time, so that the same piece may well come twice in a row.
const RUNNING_TEXT: [&str; 8] =
    ["content", "refusal", "arguments", "reasoning", "reasoning_content", "text", "summary", "thinking"];

/// Fields that this code does not know are put together too, since some providers must be sent them back.
pub fn merge(whole: &mut Value, delta: &Value) {
    for (name, more) in delta.as_object().into_iter().flatten().filter(|(_, more)| !more.is_null()) {
        let part = field(whole, name);
        match (name.as_str(), more) {
            ("tool_calls", Value::Array(calls)) => calls.iter().for_each(|call| merge_call(list(part), call)),
            ("tool_calls", Value::Object(_)) => merge_call(list(part), more),
            ("content" | "thinking" | "reasoning_details", _) if part.is_array() || !more.is_string() => {
                merge_parts(part, more)
            }
            (_, Value::String(_)) if RUNNING_TEXT.contains(&name.as_str()) => append(part, more),
            ("role" | "id" | "type", Value::String(_)) if text(part).is_some() => {}
            // Some servers repeat a name or a signature in every chunk, and others send it in pieces.
            (_, Value::String(piece)) if text(part).is_none_or(|known| piece.starts_with(known)) => {
                *part = more.clone()
            }
            (_, Value::String(_)) => append(part, more),
            (_, Value::Object(_)) => merge(part, more),
            (_, Value::Array(more)) => list(part).extend_from_slice(more),
            _ => *part = more.clone(),
        }
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// For a field that is a list of typed parts, or that is text in some chunks and such a list in others.
fn merge_parts(whole: &mut Value, more: &Value) {
    let as_parts = |value: &Value| match value {
        Value::Array(parts) => parts.clone(),
        Value::Object(_) => vec![value.clone()],
        _ => text(value).map(|text| json!({"type": "text", "text": text})).into_iter().collect(),
    };
    if !whole.is_array() {
        *whole = as_parts(whole).into();
    }
    for piece in as_parts(more) {
        let parts = list(whole);
        let position = match piece["index"].is_null() {
            true => parts.len().checked_sub(1),
            false => parts.iter().rposition(|part| part["index"] == piece["index"]),
        };
        // A part that has been signed is closed, and one without text, such as encrypted reasoning, comes whole.
        let brings_text =
            RUNNING_TEXT.iter().any(|name| text(&piece[name]).is_some() || !items(&piece[name]).is_empty());
        let goes_on = |part: &Value| {
            part["type"] == piece["type"]
                && RUNNING_TEXT.iter().any(|name| part.get(name).is_some())
                && !differ(&part["id"], &piece["id"])
                && !(brings_text && text(&part["signature"]).is_some() && part["signature"] != piece["signature"])
        };
        match position.filter(|position| goes_on(&parts[*position])) {
            Some(position) => merge(&mut parts[position], &piece),
            None => parts.push(piece),
        }
    }
}

fn differ(one: &Value, other: &Value) -> bool {
    text(one).zip(text(other)).is_some_and(|(one, other)| one != other)
}

fn merge_call(calls: &mut Vec<Value>, chunk: &Value) {
    let mut chunk = chunk.clone();
    if let Some(arguments) = chunk.pointer_mut("/function/arguments").filter(|arguments| arguments.is_object()) {
        *arguments = arguments.to_string().into();
    }
    let mut new = json!({});
    if let Some(call) = addressee(calls, &chunk).map(|position| &mut calls[position]) {
        match role_of(&chunk, call) {
            Role::GoesOn => return merge(call, &chunk),
            Role::Restates => {
                call["function"]["arguments"] = Value::Null;
                return merge(call, &chunk);
            }
            Role::StartsAnother if text(&chunk["function"]["name"]).is_some() => {}
            Role::StartsAnother => {
                new = json!({"index": call["index"], "function": {"name": call["function"]["name"]}})
            }
        }
    }
    merge(&mut new, &chunk);
    calls.push(new);
}

fn has_id_of(chunk: &Value, call: &Value) -> bool {
    text(&chunk["id"]).is_some() && call["id"] == chunk["id"]
}

/// The call that a chunk is about, or that it follows under the same number.
fn addressee(calls: &[Value], chunk: &Value) -> Option<usize> {
    let has_id = |call: &Value| has_id_of(chunk, call);
    let has_index = |call: &Value| chunk["index"].is_null() || call["index"] == chunk["index"];
    // A chunk that names no tool goes on with some call, whatever number it has.
    let goes_on = text(&chunk["function"]["name"]).is_none() && text(&chunk["function"]["arguments"]).is_some();
    (calls.iter().rposition(|call| has_id(call) && has_index(call)))
        .or_else(|| calls.iter().rposition(has_id).filter(|_| goes_on))
        .or_else(|| calls.iter().rposition(has_index))
        .or_else(|| calls.len().checked_sub(1).filter(|_| goes_on && text(&chunk["id"]).is_none()))
}

enum Role {
    GoesOn,
    /// Some servers open a call with empty arguments, and some end it by sending them all again.
    Restates,
    StartsAnother,
}

fn role_of(chunk: &Value, call: &Value) -> Role {
    let (name, piece, so_far) =
        (&chunk["function"]["name"], &chunk["function"]["arguments"], &call["function"]["arguments"]);
    let is_whole =
        || text(so_far).is_some_and(|text| text.trim_end().ends_with('}') && json::parse(text.as_bytes()).is_ok());
    let has_other_id = differ(&call["id"], &chunk["id"]);
    let is_same_call = has_id_of(chunk, call) || (text(name).is_none() && (!has_other_id || so_far == "{}"));
    if (text(name).is_some() && has_other_id) || (differ(&call["function"]["name"], name) && is_whole()) {
        Role::StartsAnother
    } else if !(text(piece).is_some_and(|piece| piece.trim_start().starts_with('{')) && is_whole()) {
        Role::GoesOn
    } else if is_same_call && (so_far == piece || so_far == "{}") {
        Role::Restates
    } else {
        Role::StartsAnother
    }
}

/// For a chunk that has a `message` and no `delta`. It may say again what has come so far, or be one more piece.
pub fn merge_message(whole: &mut Value, message: &Value, is_last: bool) {
    for (name, more) in message.as_object().into_iter().flatten() {
        let known = field(whole, name);
        let is_among = |call: &Value| {
            items(more)
                .iter()
                .any(|it| !differ(&it["id"], &call["id"]) && it["function"]["name"] == call["function"]["name"])
        };
        let is_restated = match (&*known, more) {
            (Value::String(known), Value::String(more)) => more.starts_with(known) && (is_last || more != known),
            (Value::Array(calls), Value::Array(_)) if name == "tool_calls" => calls.iter().all(is_among),
            (known, more) => known == more,
        };
        if is_restated {
            *known = Value::Null;
        }
    }
    merge(whole, message);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(deltas: impl IntoIterator<Item = Value>) -> Value {
        let mut message = json!({});
        deltas.into_iter().for_each(|delta| merge(&mut message, &delta));
        message
    }

    /// Each chunk is `index|id|name|arguments`, and each call that comes of them `name arguments`.
    fn calls(chunks: &[&str]) -> Vec<String> {
        let chunk = |written: &&str| {
            let [index, id, name, arguments] = written.split('|').collect::<Vec<_>>()[..] else {
                panic!("four fields")
            };
            let function = json!({"name": name, "arguments": arguments});
            json!({"tool_calls": [{"index": index.parse::<u32>().ok(), "id": id, "function": function}]})
        };
        let call = |call: &Value| {
            format!("{} {}", json::text(&call["function"]["name"]), json::text(&call["function"]["arguments"]))
        };
        items(&merged(chunks.iter().map(chunk))["tool_calls"]).iter().map(call).collect()
    }

    #[test]
    fn two_calls_stay_two_however_their_chunks_are_numbered() {
        for chunks in [
            &["0|x|a|", "1|y|b|", r#"0|||{"n":"#, r#"1|||{"n":2}"#, "0|||1}"][..],
            &["0|x|a|{\"n\":", "0|y|b|{\"n\":2}", "0|x||1}"],
            &[r#"||a|{"n":1}"#, r#"||b|{"n":2}"#],
            &[r#"0||a|{"n":1}"#, "0||b|", r#"0|||{"n":2}"#],
            &[r#"0|x|a|{"n":1}"#, r#"1|x|b|{"n":2}"#],
            &["1|x|a|", r#"2|||{"n":"#, "3|||1}", "4|y|b|", r#"5|y||{"n":2}"#],
            &["0|x|a|", r#"|||{"n":1}"#, "1|y|b|", r#"|||{"n":2}"#],
            &["0|x|a|{\"n\":", "0|x2||1}", "1|y|b|{\"n\":", "1|y|b|2}", "1|y|b|"],
            &[r#"0|x|a|{"n":1}"#, "1|y|b|", r#"0|y||{"n":2}"#],
            &["0|x|a|{\"n\":", "0|||1}", r#"0|||{"n":1}"#, r#"1|y|b|{"n":2}"#],
            &["0|x|a|{}", r#"0|||{"n":1}"#, r#"1|y|b|{"n":2}"#, r#"1|y|b|{"n":2}"#],
        ] {
            assert_eq!(calls(chunks), [r#"a {"n":1}"#, r#"b {"n":2}"#], "{chunks:?}");
        }
        assert_eq!(calls(&[r#"0||a|{"n":1}"#, "0||a|", r#"0|||{"n":2}"#]), [r#"a {"n":1}"#, r#"a {"n":2}"#]);
    }

    #[test]
    fn one_call_stays_one_however_it_is_cut_up() {
        assert_eq!(calls(&["0|x|get_|", "0||order|", r#"0|||{"a":"#, "0|||{}", "0|||}"]), [r#"get_order {"a":{}}"#]);
        let chunk =
            json!({"tool_calls": {"function": {"name": "a", "arguments": {"n": 1}}, "extra": {"signature": "s"}}});
        let again = json!({"tool_calls": [{"extra": {"signature": "s"}}]});
        let expected = json!([{"function": {"name": "a", "arguments": "{\"n\":1}"}, "extra": {"signature": "s"}}]);
        assert_eq!(merged([chunk, again])["tool_calls"], expected);
    }

    #[test]
    fn content_keeps_all_its_text_and_thinking_whether_it_comes_as_text_or_as_parts() {
        let thinking = |text: &str| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
        let contents = [
            json!(""),
            json!([thinking("Hm")]),
            json!([thinking("m."), {"type": "text", "text": "No"}]),
            json!(", no"),
            json!(", no"),
        ];
        let expected = json!([thinking("Hmm."), {"type": "text", "text": "No, no, no"}]);
        assert_eq!(merged(contents.map(|content| json!({"content": content})))["content"], expected);
        let text_first = merged([json!({"content": "A"}), json!({"content": [{"type": "text", "text": "B"}]})]);
        assert_eq!(text_first["content"], json!([{"type": "text", "text": "AB"}]));
    }

    #[test]
    fn a_message_in_a_chunk_loses_nothing_whether_it_is_a_piece_or_the_whole() {
        let call = |id: &str| json!({"id": id, "function": {"name": "a", "arguments": "{\"n\":1}"}});
        for (first, last) in [
            (
                json!({"content": "Do not ", "tool_calls": [call("x")]}),
                json!({"content": "pay.", "tool_calls": [call("y")]}),
            ),
            (
                json!({"content": "Do", "tool_calls": [call("x")]}),
                json!({"content": "Do not pay.", "tool_calls": [call("x"), call("y")]}),
            ),
            (
                json!({"content": "Do not pay.", "tool_calls": [call("x"), call("y")]}),
                json!({"content": "", "tool_calls": []}),
            ),
        ] {
            let mut whole = json!({});
            merge_message(&mut whole, &first, false);
            merge_message(&mut whole, &last, true);
            assert_eq!(whole, json!({"content": "Do not pay.", "tool_calls": [call("x"), call("y")]}));
        }
    }

    #[test]
    fn reasoning_details_are_merged_by_index() {
        let detail = |index: u32, text: &str, signature: &str| json!({"type": "reasoning.text", "format": "f", "index": index, "text": text, "signature": signature});
        let sealed = |data: &str| json!({"type": "reasoning.encrypted", "index": 1, "data": data});
        let pieces =
            [detail(0, "a", ""), detail(0, "a", ""), detail(0, "", "s"), detail(1, "b", ""), sealed("1"), sealed("2")];
        let expected = json!([detail(0, "aa", "s"), detail(1, "b", ""), sealed("1"), sealed("2")]);
        assert_eq!(merged(pieces.map(|piece| json!({"reasoning_details": [piece]})))["reasoning_details"], expected);
    }
}
