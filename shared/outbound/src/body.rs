//! The body of a reply, as UTF-8 whatever charset it declares.

use std::io;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream::BoxStream};
use leasehold_base::fault::Fault;
use mime::Mime;
use reqwest::{
    Response,
    header::{CONTENT_ENCODING, CONTENT_TYPE},
};

use crate::http::broken;

pub struct Body {
    pub media_type: Option<Mime>,
    chunks: BoxStream<'static, Result<Bytes, Fault>>,
}

impl Body {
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
        let media_type: Option<Mime> = header(CONTENT_TYPE).and_then(|kind| kind.parse().ok());
        let charset = media_type.as_ref().and_then(|kind| kind.get_param(mime::CHARSET));
        let encoding =
            charset.and_then(|name| encoding_rs::Encoding::for_label_no_replacement(name.as_str().as_bytes()));
        let mut decoder = encoding.unwrap_or(encoding_rs::UTF_8).new_decoder();
        let chunks = response.bytes_stream().map_err(broken).map_ok(Some).chain(futures::stream::iter([Ok(None)]));
        let chunks = chunks.map_ok(move |chunk| {
            let bytes = chunk.as_deref().unwrap_or_default();
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            let _ = decoder.decode_to_string(bytes, &mut text, chunk.is_none());
            Bytes::from(text)
        });
        Ok(Self { media_type, chunks: chunks.fuse().boxed() })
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
