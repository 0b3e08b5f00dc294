//! The files in a front end's message. No URL is ever fetched.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::stream;
use leasehold_base::{file::FileRef, refusal::Refusal};
use serde_json::Value;

use crate::{participant::Participant, problem::Answer, routes::files::Holder, state::Api};

/// A part names a file by its URL here, or brings its bytes along, which are then stored. The AI SDK has `url`, and
/// AG-UI has `source` or, in its older form, `url` or `data`.
pub(super) async fn file_of(api: &Api, sender: &Participant, part: &Value) -> Answer<Option<FileRef>> {
    let text = |pointers: &[&str]| pointers.iter().find_map(|pointer| part.pointer(pointer)?.as_str());
    let Some(place) = text(&["/url", "/source/value", "/data"]) else { return Ok(None) };
    if let Some(id) = place.rsplit_once("/v1/files/").and_then(|(_, id)| id.parse().ok()) {
        return Ok(Some(FileRef { id }));
    }
    let stated = text(&["/mediaType", "/mimeType", "/source/mimeType"]);
    let (media_type, data) = match place.strip_prefix("data:").and_then(|url| url.split_once(";base64,")) {
        Some((media_type, data)) => (Some(media_type).filter(|it| !it.is_empty()).or(stated), data),
        None if place.contains(':') => return Ok(None),
        None => (stated, place),
    };
    let bytes =
        BASE64_STANDARD.decode(data).map_err(|_| Refusal::invalid("invalid_body", "a file's data are not base64"))?;
    let naming = (
        text(&["/filename", "/metadata/filename"]).unwrap_or_default(),
        media_type.unwrap_or("application/octet-stream"),
    );
    let file = Holder::of(api, sender.clone(), None).await?.save(api, naming, stream::iter([Ok(bytes.into())])).await?;
    Ok(Some(FileRef { id: file.id }))
}
