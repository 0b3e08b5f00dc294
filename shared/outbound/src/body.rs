//! The body of a reply, as UTF-8 whatever charset it declares.

use std::io;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use leasehold_base::fault::Fault;
use mime::Mime;
use reqwest::{
    Response,
    header::{CONTENT_DISPOSITION, CONTENT_ENCODING, CONTENT_TYPE},
};

use crate::http;

pub struct Body {
    pub media_type: Option<Mime>,
    pub(crate) is_binary: bool,
    chunks: BoxStream<'static, Result<Bytes, Fault>>,
}

fn media_type(response: &Response) -> Option<Mime> {
    response.headers().get(CONTENT_TYPE)?.to_str().ok()?.parse().ok()
}

/// A body that is kept byte for byte: its media type, the name that its server suggests, and its bytes.
pub fn as_file(response: Response) -> (String, Option<String>, impl Stream<Item = Result<Bytes, Fault>>) {
    // The header has the syntax of a media type's parameters.
    let disposition = response.headers().get(CONTENT_DISPOSITION).map(|it| String::from_utf8_lossy(it.as_bytes()));
    let disposition = disposition.and_then(|it| format!("x/{it}").parse::<Mime>().ok());
    let name = disposition.and_then(|it| Some(it.get_param("filename")?.to_string()));
    let kind = media_type(&response).unwrap_or(mime::APPLICATION_OCTET_STREAM);
    (kind.to_string(), name, http::chunks(response))
}

impl Body {
    /// Whether it is of a kind that is never text.
    pub fn is_binary(response: &Response) -> bool {
        let Some(kind) = media_type(response) else { return false };
        let is_medium = ["image", "audio", "video"].contains(&kind.type_().as_str()) && kind.suffix().is_none();
        let is_document =
            ["vnd.openxmlformats-", "vnd.oasis.opendocument."].iter().any(|it| kind.subtype().as_str().starts_with(it));
        is_medium
            || is_document
            || ["application/pdf", "application/zip", "application/gzip"].contains(&kind.essence_str())
    }

    pub fn of(response: Response) -> Result<Self, Fault> {
        let header = |name| response.headers().get(name)?.to_str().ok();
        // The client takes this header away once it has undone the encoding.
        if let Some(other) = header(CONTENT_ENCODING).filter(|it| {
            ["br", "zstd", "deflate", "compress", "gzip"].iter().any(|known| it.to_ascii_lowercase().contains(known))
        }) {
            return Err(Fault::uncertain(
                "invalid_reply",
                format!("the reply is encoded as `{other}`, and only gzip, deflate and br can be read"),
            ));
        }
        let (media_type, is_binary) = (media_type(&response), Self::is_binary(&response));
        let charset = media_type.as_ref().and_then(|kind| kind.get_param(mime::CHARSET));
        let encoding =
            charset.and_then(|name| encoding_rs::Encoding::for_label_no_replacement(name.as_str().as_bytes()));
        let mut decoder = encoding.unwrap_or(encoding_rs::UTF_8).new_decoder();
        let chunks = http::chunks(response).map_ok(Some).chain(futures::stream::iter([Ok(None)]));
        let chunks = chunks.map_ok(move |chunk| {
            let bytes = chunk.as_deref().unwrap_or_default();
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            let _ = decoder.decode_to_string(bytes, &mut text, chunk.is_none());
            Bytes::from(text)
        });
        Ok(Self { media_type, is_binary, chunks: chunks.fuse().boxed() })
    }

    pub fn is_event_stream(&self) -> bool {
        self.media_type.as_ref().is_some_and(|kind| kind.essence_str() == "text/event-stream")
    }

    /// Stops reading once there are more than `max_bytes`, which the length of what is returned then shows.
    pub async fn read_up_to(&mut self, max_bytes: usize) -> Result<Vec<u8>, Fault> {
        let mut body = Vec::new();
        while body.len() <= max_bytes
            && let Some(chunk) = self.chunks.try_next().await?
        {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    /// What has not been read yet. It ends in an error once it is longer than `max_bytes`.
    pub fn stream(self, max_bytes: usize) -> impl Stream<Item = io::Result<Bytes>> + Send + 'static {
        let mut room = max_bytes;
        self.chunks.map(move |chunk| {
            let chunk = chunk.map_err(io::Error::other)?;
            room = room.checked_sub(chunk.len()).ok_or_else(|| io::Error::other("the reply is too large"))?;
            Ok(chunk)
        })
    }
}
