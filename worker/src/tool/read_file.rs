//! The built-in `leasehold.read_file`, which pages through a file's text or searches it.

use std::pin::pin;

use futures::{TryStreamExt, future::BoxFuture};
use leasehold_base::{
    fault::{Failure, Fault},
    file::FileRef,
    payload::Payload,
};
use leasehold_engine::model::{attempt::Attempt, outcome::Outcome, protocol::CallStatus};
use leasehold_outbound::http::within;
use leasehold_store::VisibleFile;
use regex::bytes::RegexBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::interface::{Invocation, Transport};
use crate::{files::unavailable, work_item::WorkItem};

const PAGE_BYTES: usize = 16 << 10;
const MAX_MATCHES: usize = 20;
/// Shown on each side of a match.
const CONTEXT_BYTES: usize = 200;
/// More than the longest match with what follows it.
const OVERLAP_BYTES: usize = 1024;

pub(super) struct ReadFile;

#[derive(Deserialize)]
struct Arguments {
    file: FileRef,
    #[serde(default)]
    offset: f64,
    search: Option<String>,
}

impl Transport for ReadFile {
    fn attempt<'a>(
        &'a self,
        Invocation { item, call, tool, .. }: Invocation<'a>,
    ) -> BoxFuture<'a, Result<Attempt, Fault>> {
        Box::pin(within(tool.timeout, async move {
            let failed = |code, message| Ok(Outcome::failed(Failure::new(code, message), Payload::NULL).into());
            let Some(Arguments { file, offset, search }) = call.arguments.read() else {
                return failed("unknown_file", "`$file` is not the id of a file");
            };
            let Some(file) = item.files(&[file.id]).await?.pop() else {
                return failed("unknown_file", "the file is gone");
            };
            let result = match search {
                Some(text) => matches(item, &file, offset as u64, &text).await?,
                None => page(item, &file, offset as u64).await?,
            };
            match result["text"].as_str().is_some_and(|text| text.contains('\0')) {
                true => failed("not_text", "the file is not text in UTF-8"),
                false => Ok(Outcome::new(CallStatus::Succeeded, result.into()).into()),
            }
        }))
    }
}

/// The nearest place at or after `at` where a character starts.
fn boundary(bytes: &[u8], at: usize) -> usize {
    let at = at.min(bytes.len());
    at + bytes[at..].iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count()
}

async fn page(item: &WorkItem, file: &VisibleFile, offset: u64) -> Result<Value, Fault> {
    let (mut parts, mut bytes) = (pin!(item.worker.store.read_file(file, offset)), Vec::new());
    while bytes.len() < PAGE_BYTES + 3
        && let Some(part) = parts.try_next().await.map_err(unavailable)?
    {
        bytes.extend_from_slice(&part);
    }
    let (start, end) = (boundary(&bytes, 0), boundary(&bytes, PAGE_BYTES));
    let next_offset = Some(offset + end as u64).filter(|next| *next < file.info.size);
    Ok(
        json!({"bytes": file.info.size, "next_offset": next_offset, "text": String::from_utf8_lossy(&bytes[start..end])}),
    )
}

async fn matches(item: &WorkItem, file: &VisibleFile, offset: u64, text: &str) -> Result<Value, Fault> {
    let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
    let pattern = pattern.map_err(|error| Fault::permanent("invalid_arguments", error.to_string()))?;
    // `bytes` starts at `base` of the file, and has been searched up to `from`.
    let mut base = offset.saturating_sub(CONTEXT_BYTES as u64);
    let (mut parts, mut bytes) = (pin!(item.worker.store.read_file(file, base)), Vec::new());
    let (mut from, mut found) = ((offset - base) as usize, Vec::new());
    while let Some(part) = parts.try_next().await.map_err(unavailable)? {
        bytes.extend_from_slice(&part);
        let is_last = base + bytes.len() as u64 == file.info.size;
        let settled = if is_last { bytes.len() } else { bytes.len().saturating_sub(OVERLAP_BYTES) };
        while let Some(hit) = pattern.find_at(&bytes, from.min(bytes.len())).filter(|hit| hit.start() < settled) {
            if found.len() == MAX_MATCHES {
                return Ok(
                    json!({"bytes": file.info.size, "next_offset": base + hit.start() as u64, "matches": found}),
                );
            }
            let (start, end) = (
                boundary(&bytes, hit.start().saturating_sub(CONTEXT_BYTES)),
                boundary(&bytes, hit.end() + CONTEXT_BYTES),
            );
            found.push(json!({"offset": base + start as u64, "text": String::from_utf8_lossy(&bytes[start..end])}));
            from = hit.end();
        }
        let dropped = settled.saturating_sub(CONTEXT_BYTES);
        bytes.drain(..dropped);
        (base, from) = (base + dropped as u64, from.max(settled) - dropped);
    }
    Ok(json!({"bytes": file.info.size, "next_offset": null, "matches": found}))
}
