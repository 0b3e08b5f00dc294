//! The files that a conversation names. Images and PDFs are shown to the model, and it is told what the others are.

use std::{collections::HashSet, sync::LazyLock};

use leasehold_base::{
    file::{self, FileInfo, FileRef},
    id::FileId,
};
use serde_json::json;

use crate::conversation::{Attachment, Conversation, Item};

/// In base64 these stay within what Anthropic takes, which is the least of the three.
const MAX_IMAGE_BYTES: u64 = 3_750_000;
const MAX_SHOWN_BYTES: u64 = 20_000_000;
const MAX_SHOWN: usize = 20;

/// Stands before a file's id where its base64 will be. No text of a user's can hold it, since nobody is shown it.
static MARK: LazyLock<String> = LazyLock::new(|| format!("file-{}-", uuid::Uuid::now_v7().simple()));

/// An image or a PDF, for a format to put into its own kind of part.
pub struct Medium<'a> {
    pub is_pdf: bool,
    pub name: &'a str,
    pub media_type: &'a str,
    pub base64: String,
}

impl Medium<'_> {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

impl Attachment {
    /// JSON that names its source first, like a result.
    pub fn note(&self) -> String {
        let FileInfo { id, name, media_type, size, .. } = &self.file;
        let mut note = json!({"source": "file", "file": FileRef { id: *id }, "name": name, "media_type": media_type, "bytes": size});
        self.withheld.into_iter().for_each(|why| note["not_shown"] = why.into());
        note.to_string()
    }

    pub fn medium(&self) -> Option<Medium<'_>> {
        let file = &self.file;
        let base64 = format!("{}{}", if self.is_named { "BYTES-OF-" } else { &MARK }, file.id);
        let medium = Medium { is_pdf: file.is_pdf(), name: &file.name, media_type: file.essence(), base64 };
        Some(medium).filter(|_| (file.is_image() || file.is_pdf()) && self.withheld.is_none())
    }
}

impl Item {
    fn files(&self) -> Vec<FileId> {
        match self {
            Self::User(text) => file::named_in(text),
            Self::Result(result) => file::named_in(&result.text),
            Self::Assistant { .. } | Self::File(_) => Vec::new(),
        }
    }
}

impl Conversation<'_> {
    pub fn named_files(&self) -> Vec<FileId> {
        self.items.iter().flat_map(Item::files).collect()
    }

    /// Puts each of these after the message, or the run of results, that first names it. The newest are shown first.
    pub fn attach(&mut self, files: &[FileInfo], is_for_transcript: bool) {
        let (mut seen, mut waiting) = (HashSet::new(), Vec::new());
        let mut items = std::mem::take(&mut self.items).into_iter().peekable();
        while let Some(item) = items.next() {
            let named = if files.is_empty() { Vec::new() } else { item.files() };
            waiting.extend(
                named.iter().filter(|id| seen.insert(**id)).filter_map(|id| files.iter().find(|it| it.id == *id)),
            );
            self.items.push(item);
            if !matches!(items.peek(), Some(Item::Result(_))) {
                let attachment =
                    |file: &FileInfo| Attachment { file: file.clone(), withheld: None, is_named: is_for_transcript };
                self.items.extend(waiting.drain(..).map(attachment).map(Item::File));
            }
        }
        let (mut count, mut bytes) = (0, 0);
        for attachment in self.media().rev() {
            let FileInfo { size, .. } = attachment.file;
            if size == 0 || size > if attachment.file.is_pdf() { MAX_SHOWN_BYTES } else { MAX_IMAGE_BYTES } {
                attachment.withheld = Some("it is empty, or too large for a model");
            } else if count == MAX_SHOWN || bytes + size > MAX_SHOWN_BYTES {
                attachment.withheld = Some("later files take the room");
            } else {
                (count, bytes) = (count + 1, bytes + size);
            }
        }
    }

    fn media(&mut self) -> impl DoubleEndedIterator<Item = &mut Attachment> {
        let attachments =
            self.items.iter_mut().filter_map(|item| if let Item::File(it) = item { Some(it) } else { None });
        attachments.filter(|attachment| attachment.medium().is_some())
    }

    pub fn shows_media(&mut self) -> bool {
        self.media().next().is_some()
    }

    pub(crate) fn withhold_media(&mut self) {
        self.media().for_each(|attachment| attachment.withheld = Some("this model's provider did not take it"));
    }
}

/// A request's body as its pieces of text, each with the file whose base64 follows it.
pub fn pieces(body: &str) -> Vec<(&str, Option<FileId>)> {
    let (mut pieces, mut rest) = (Vec::new(), body);
    while let Some((text, after)) = rest.split_once(&**MARK) {
        let (id, after) = after.split_at(uuid::fmt::Hyphenated::LENGTH);
        pieces.push((text, id.parse().ok()));
        rest = after;
    }
    pieces.push((rest, None));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::CallResult;

    #[test]
    fn files_follow_a_whole_run_of_results_and_the_newest_get_the_room() {
        let info = |n, media_type: &str, size| FileInfo {
            id: FileId(uuid::Uuid::from_u128(n)),
            name: "f".into(),
            media_type: media_type.into(),
            size,
            sha256: String::new(),
        };
        let pdf = |n| info(n, "application/pdf", 15_000_000);
        let files = [pdf(1), pdf(2), info(3, "image/png", 4_000_000), info(4, "text/csv", 9)];
        let naming = |n| json!([FileRef { id: FileId(uuid::Uuid::from_u128(n)) }]).to_string();
        let result = |n| {
            Item::Result(CallResult {
                call_id: String::new(),
                is_error: false,
                text: naming(n),
                max_bytes: None,
                at: None,
            })
        };
        let items = vec![Item::User(naming(1)), Item::User(naming(9)), result(2), result(3), result(1), result(4)];
        let mut conversation =
            Conversation { items, ..crate::earlier::to_summarise(uuid::Uuid::nil().into(), String::new()) };
        conversation.attach(&files, false);
        let letter = |item: &Item| match item {
            Item::File(it) if it.medium().is_some() => 'M',
            Item::File(it) if it.withheld.is_some() => 'w',
            Item::File(_) => 'n',
            Item::Result(_) => 'r',
            _ => 'u',
        };
        assert_eq!(conversation.items.iter().map(letter).collect::<String>(), "uwurrrrMwn");
    }
}
