//! Keeps a result that is over its tool's `max_bytes` whole as a file, and leaves an excerpt in its place.

use leasehold_base::{fault::Fault, json, payload::Payload};
use leasehold_definitions::{shaping::AsFile, tool::Tool};
use leasehold_engine::model::{attempt::Attempt, call::Call};
use serde_json::json;

use crate::work_item::WorkItem;

/// The result has been through `keep` and `mask`, and has had secrets taken out.
pub(super) async fn set_aside(
    item: &WorkItem,
    (call, tool): (&Call, &Tool),
    mut attempt: Attempt,
) -> Result<Attempt, Fault> {
    let (Attempt::Answered(outcome) | Attempt::Unauthorized(outcome), Some(AsFile::Large)) =
        (&mut attempt, tool.result.file)
    else {
        return Ok(attempt);
    };
    let max_bytes = tool.result.max_bytes;
    outcome.text = outcome.text.as_deref().map(|text| json::cut(text, max_bytes).into());
    if outcome.result.text().len() > max_bytes {
        let (whole, extension, media_type) = match outcome.result.read::<String>() {
            Some(text) => (text, "txt", "text/plain; charset=utf-8"),
            None => (outcome.result.text().into(), "json", "application/json"),
        };
        let mut result =
            json!({"truncated": true, "file": null, "bytes": whole.len(), "excerpt": json::cut(&whole, max_bytes)});
        match item.keep_bytes((&format!("{}.{extension}", call.tool), media_type), whole.into()).await {
            Ok(file) => result["file"] = json!(file),
            Err(why) => result["not_kept"] = why.excuse(call.is_write())?.into(),
        }
        outcome.result = Payload::of(&result);
    }
    Ok(attempt)
}
