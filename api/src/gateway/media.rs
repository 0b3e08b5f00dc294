//! Gives an MCP client the files that a result names, since it has no other way to fetch them.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::TryStreamExt;
use leasehold_base::{file, id::TaskId};
use leasehold_store::Reach;
use rmcp::model::ContentBlock;
use serde_json::json;

use crate::{problem::Answer, state::Api};

/// Of one answer's files together. The others are only linked to.
const MAX_INLINE_BYTES: u64 = 4 << 20;

/// Text is linked to as well: it became a file so as not to fill a model's context.
pub(super) async fn blocks(api: &Api, task: TaskId, result: &str) -> Answer<Vec<ContentBlock>> {
    let (mut blocks, mut room) = (Vec::new(), MAX_INLINE_BYTES);
    for file in api.store.files(Reach::Tasks(&[task]), &file::named_in(result)).await? {
        let (info, uri) = (&file.info, api.url_of(&format!("/v1/files/{}?task_id={task}", file.info.id)));
        let (media_type, is_audio) = (info.essence(), info.essence().starts_with("audio/"));
        let block = if (info.is_image() || info.is_pdf() || is_audio) && info.size <= room {
            room -= info.size;
            let data: String =
                api.store.read_file(&file, 0).map_ok(|part| BASE64_STANDARD.encode(part)).try_collect().await?;
            match info.is_pdf() {
                true => json!({"type": "resource", "resource": {"uri": uri, "mimeType": media_type, "blob": data}}),
                false => {
                    json!({"type": if is_audio { "audio" } else { "image" }, "mimeType": media_type, "data": data})
                }
            }
        } else {
            json!({"type": "resource_link", "uri": uri, "name": info.name, "mimeType": media_type})
        };
        blocks.extend(serde_json::from_value::<ContentBlock>(block).ok());
    }
    Ok(blocks)
}
