//! Makes one result of what an MCP tool returns as blocks of content and as structure.

use std::borrow::Cow;

use leasehold_base::json;
use leasehold_definitions::shaping::Shaping;
use serde_json::Value;

/// The Python SDK's name for a returned value that is not an object.
const WRAPPER: &str = "result";

pub(super) struct Content {
    /// The structured result if there is one; else the text, parsed if it is a JSON object or list; else the blocks.
    pub body: Value,
    /// The text that says something else than a structured result.
    pub text: Option<String>,
    is_blocks: bool,
}

fn parse(text: &str) -> Option<Value> {
    json::parse(text.as_bytes()).ok().filter(|value| value.is_object() || value.is_array())
}

impl Content {
    pub fn of(mut result: Value) -> Self {
        let (structured, blocks) = (result["structuredContent"].take(), result["content"].take());
        let blocks = blocks.as_array().map_or(&[][..], Vec::as_slice);
        if !structured.is_null() {
            let more: Vec<_> = blocks.iter().filter(|block| !repeats(block, &structured)).map(words).collect();
            let text = Some(more.join("\n")).filter(|text| !text.trim().is_empty());
            return Self { body: structured, text, is_blocks: false };
        }
        match blocks
            .iter()
            .map(|block| block["text"].as_str())
            .collect::<Option<Vec<_>>>()
            .map(|texts| texts.join("\n"))
        {
            Some(text) => Self { body: parse(&text).unwrap_or_else(|| text.into()), text: None, is_blocks: false },
            None => Self { body: blocks.into(), text: None, is_blocks: true },
        }
    }

    /// Makes `keep` and `mask` reach the tool's own fields, however the server has wrapped them. Text cannot be taken
    /// apart, so none is shown of a tool that has fields to hide.
    pub fn shaping<'a>(&mut self, stated: &'a Shaping) -> Cow<'a, Shaping> {
        if !stated.hides_fields() {
            return Cow::Borrowed(stated);
        }
        self.text = None;
        if self.is_blocks {
            return Cow::Owned(stated.also_under("text").also_under("resource"));
        }
        let Some(inner) = self.body.as_object_mut().filter(|it| it.len() == 1).and_then(|it| it.get_mut(WRAPPER))
        else {
            return Cow::Borrowed(stated);
        };
        if stated.keep.as_ref().is_some_and(|keep| keep.iter().all(|path| path != WRAPPER))
            && let Some(parsed) = inner.as_str().and_then(parse)
        {
            *inner = parsed;
        }
        Cow::Owned(stated.also_under(WRAPPER))
    }
}

/// Servers are asked to repeat a structured result as text, and their SDKs do so for the value that they wrapped.
fn repeats(block: &Value, structured: &Value) -> bool {
    let fields = structured.as_object().into_iter().flat_map(|fields| fields.values());
    let parts =
        [structured].into_iter().chain(fields).flat_map(|part| part.as_array().into_iter().flatten().chain([part]));
    let parsed = block["text"].as_str().and_then(|text| json::parse(text.as_bytes()).ok());
    let spellings = [Some(block), block.get("text"), parsed.as_ref()];
    parts.into_iter().any(|part| spellings.contains(&Some(part)))
}

fn words(block: &Value) -> Cow<'_, str> {
    block["text"].as_str().map_or_else(|| json::text(block), Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use leasehold_outbound::secrets::Secrets;
    use serde_json::json;

    use super::*;
    use leasehold_outbound::reply::Reply;

    fn result(texts: &[&str], structured: Value) -> Value {
        let blocks: Value = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        json!({"content": blocks, "structuredContent": structured})
    }

    fn stored(result: Value, shaping: Value) -> (Value, Option<String>) {
        let (mut content, stated) = (Content::of(result), serde_json::from_value(shaping).unwrap());
        let shaping = content.shaping(&stated);
        let secrets = Secrets::of(&"t".parse().unwrap());
        (Reply::from_value(&content.body, &shaping).into_stored(&shaping, &secrets), content.text)
    }

    #[test]
    fn text_is_kept_beside_a_structured_result_unless_it_only_repeats_it() {
        let text = |texts, structured| Content::of(result(texts, structured)).text;
        assert_eq!(text(&["{\"n\": 1}", "Mind the gap."], json!({"n": 1})).unwrap(), "Mind the gap.");
        assert_eq!(text(&["hello"], json!({"result": "hello"})), None);
        assert_eq!(text(&["{\"n\": 1}", "2"], json!({"result": [{"n": 1}, 2]})), None);
    }

    #[test]
    fn a_hidden_field_is_not_stored_however_it_is_wrapped() {
        let person = json!({"name": "Ann", "phone": "555"});
        let (text, image) = (person.to_string(), json!({"type": "image", "mimeType": "image/png", "data": ""}));
        for shaping in [json!({"mask": ["phone"]}), json!({"keep": ["name"]})] {
            for readable in [
                result(&[&text], json!({"result": text})),
                result(&[&text], json!({"result": [person]})),
                result(&["Call 555"], person.clone()),
            ] {
                let all = json!(stored(readable, shaping.clone())).to_string();
                assert!(all.contains("Ann") && !all.contains("555"), "{all}");
            }
            let beside_an_image = json!({"content": [image, {"type": "text", "text": "Call 555"}]});
            for prose in [
                result(&["Call 555"], json!({"result": "Call 555"})),
                result(&["Call 555"], Value::Null),
                beside_an_image,
            ] {
                assert!(!json!(stored(prose, shaping.clone())).to_string().contains("555"));
            }
        }
    }
}
