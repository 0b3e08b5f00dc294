//! Takes images, audio and blobs out of an MCP result. Base64 tells a planner nothing, and fills a model's context.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use leasehold_base::{fault::Fault, json};
use leasehold_engine::model::call::Call;
use serde_json::{Map, Value, json};

use crate::work_item::WorkItem;

const MAX_FILES: usize = 100;

/// Each gets `file` in place of its bytes or, unless `keeps`, `left_out`.
pub(super) async fn set_aside(item: &WorkItem, call: &Call, result: &mut Value, keeps: bool) -> Result<(), Fault> {
    // A server may repeat a block in its structured result.
    let (mut blocks, mut kept) = (Vec::new(), HashMap::new());
    find_blocks(result, &mut blocks);
    for (block, key) in blocks {
        let data = block.shift_remove(key).unwrap_or_default();
        let data = data.as_str().unwrap_or_default();
        let (digest, mut why) = (json::digest(&data), format!("about {} bytes that are not text", data.len() / 4 * 3));
        if keeps
            && kept.len() < MAX_FILES
            && !kept.contains_key(&digest)
            && let Ok(bytes) = BASE64_STANDARD.decode(data)
        {
            let stated = |key| block.get(key).and_then(Value::as_str);
            let media_type =
                stated("mimeType").and_then(|kind| kind.parse().ok()).unwrap_or(mime::APPLICATION_OCTET_STREAM);
            match item.keep_bytes((stated("uri").unwrap_or(&call.tool), media_type.as_ref()), bytes).await {
                Ok(file) => drop(kept.insert(digest.clone(), file)),
                Err(failure) => why = failure.excuse(call.is_write())?,
            }
        }
        match kept.get(&digest) {
            Some(file) => block.insert("file".into(), json!(file)),
            None => block.insert("left_out".into(), why.into()),
        };
    }
    Ok(())
}

/// Each with the key that holds its base64.
fn find_blocks<'a>(value: &'a mut Value, found: &mut Vec<(&'a mut Map<String, Value>, &'static str)>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| find_blocks(item, found)),
        Value::Object(fields) => {
            let is_medium =
                ["image", "audio", "blob"].iter().any(|kind| fields.get("type").is_some_and(|it| it == kind));
            let key = if is_medium && fields.contains_key("mimeType") { "data" } else { "blob" };
            if (is_medium || fields.contains_key("uri")) && fields.get(key).is_some_and(Value::is_string) {
                found.push((fields, key));
            } else {
                fields.values_mut().for_each(|field| find_blocks(field, found));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_block_with_base64_is_found_and_no_field_of_the_tool_s_own() {
        let blocks = json!([
            {"type": "image", "mimeType": "image/png", "data": "QUJD"},
            {"type": "resource", "resource": {"uri": "file:///a", "blob": "QUJD"}},
            {"type": "text", "text": "a caption"},
        ]);
        let own = json!({"type": "image", "data": "a field of the tool's own", "blob": 7});
        let mut result = json!({"content": blocks, "structuredContent": {"content": blocks, "own": own}});
        let mut found = Vec::new();
        find_blocks(&mut result, &mut found);
        assert_eq!(found.iter().map(|(block, key)| &block[*key]).collect::<Vec<_>>(), ["QUJD"; 4]);
    }
}
