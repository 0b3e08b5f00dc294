//! The conversation that is sent to a model, in terms that every format is made from.

use std::{borrow::Cow, collections::HashSet};

use leasehold_base::{id::TaskId, json, time::Time};
use serde_json::Value;

use leasehold_base::file::FileInfo;

use crate::offers::Offer;

pub struct Conversation<'a> {
    pub task: TaskId,
    pub system: String,
    pub offers: &'a [Offer],
    pub items: Vec<Item>,
    /// Those who watch the task are shown the reply as it is made.
    pub is_streamed_to_user: bool,
}

pub enum Item {
    User(String),
    Assistant { message: Value, keeps_reasoning: bool },
    Result(CallResult),
    File(Attachment),
}

pub struct Attachment {
    pub file: FileInfo,
    /// Why an image or a PDF is not shown.
    pub(crate) withheld: Option<&'static str>,
    /// For a transcript, which shows the file's id in place of its bytes.
    pub(crate) is_named: bool,
}

pub struct CallResult {
    pub call_id: String,
    pub is_error: bool,
    /// JSON that names its source first, so that the name survives a cut.
    pub text: String,
    /// Set when the context is too small for all of it.
    pub max_bytes: Option<usize>,
    /// When its call ended. The model is not told.
    pub at: Option<Time>,
}

impl CallResult {
    pub fn shown(&self) -> Cow<'_, str> {
        match self.max_bytes.filter(|max| *max < self.text.len()) {
            Some(max) => {
                format!("{} [shortened from {} bytes to fit the context]", json::cut(&self.text, max), self.text.len())
                    .into()
            }
            None => self.text.as_str().into(),
        }
    }
}

impl Conversation<'_> {
    pub fn results(&mut self) -> impl Iterator<Item = &mut CallResult> {
        self.items.iter_mut().filter_map(|item| if let Item::Result(result) = item { Some(result) } else { None })
    }

    /// A reply cannot change once it is stored, so only its place counts.
    pub fn digest(&self) -> String {
        let texts = self.items.iter().map(|item| match item {
            Item::User(text) => text.into(),
            Item::Assistant { .. } => Cow::Borrowed(""),
            Item::Result(result) => result.shown(),
            Item::File(attachment) => attachment.file.sha256.as_str().into(),
        });
        json::digest(&(&self.system, texts.collect::<Vec<_>>()))[..16].into()
    }

    pub fn call_ids(&self) -> HashSet<&str> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Result(result) = item { Some(&*result.call_id) } else { None })
            .collect()
    }
}
