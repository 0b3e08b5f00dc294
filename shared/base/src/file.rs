//! Files, as payloads name them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{id::FileId, text::is_hidden};

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileRef {
    #[serde(rename = "$file")]
    pub id: FileId,
}

impl FileRef {
    pub fn of(value: &serde_json::Value) -> Option<Self> {
        Some(Self { id: id_at_start(value.get("$file")?.as_str().filter(|id| id.len() == ID_CHARS)?)? })
    }
}

const ID_CHARS: usize = 36;

fn id_at_start(text: &str) -> Option<FileId> {
    text.get(..ID_CHARS)?.parse().ok()
}

/// The files that compact JSON names, each once and in order. Text inside a string names none, since its quotes are
/// escaped.
pub fn named_in(json: &str) -> Vec<FileId> {
    const KEY: &str = r#""$file":""#;
    let keys = json.match_indices(KEY).filter(|(at, _)| json[..*at].ends_with(['{', ',']));
    let values =
        keys.map(|(at, _)| &json[at + KEY.len()..]).filter(|rest| rest.as_bytes().get(ID_CHARS) == Some(&b'"'));
    let mut seen = std::collections::HashSet::new();
    values.filter_map(id_at_start).filter(|id| seen.insert(*id)).collect()
}

/// A file never changes, so its id stands for its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = File)]
pub struct FileInfo {
    pub id: FileId,
    pub name: String,
    pub media_type: String,
    /// In bytes.
    pub size: u64,
    /// In hex.
    pub sha256: String,
}

impl FileInfo {
    /// The media type without its parameters.
    pub fn essence(&self) -> &str {
        self.media_type.split(';').next().unwrap_or_default().trim()
    }

    /// Of a kind that models take, and in which a browser runs nothing.
    pub fn is_image(&self) -> bool {
        ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&self.essence())
    }

    pub fn is_pdf(&self) -> bool {
        self.essence() == "application/pdf"
    }

    pub fn size_in_words(&self) -> String {
        match self.size {
            ..1000 => crate::text::counted(self.size as usize, "byte"),
            1000..999_950 => format!("{:.1} kB", self.size as f64 / 1e3),
            _ => format!("{:.1} MB", self.size as f64 / 1e6),
        }
    }
}

/// One that is safe to save under and to show: without folders, and without characters that cannot be seen.
pub fn plain_name(stated: &str) -> String {
    let name: String = stated.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_hidden, "");
    let name = name.trim();
    if name.trim_matches('.').is_empty() {
        "file".into()
    } else {
        name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_key_with_an_id_names_a_file() {
        let (a, b) = (FileId(uuid::Uuid::from_u128(1)), FileId(uuid::Uuid::from_u128(2)));
        let quoted = json!({"$file": b}).to_string();
        let payload = json!({
            "one": {"$file": a}, "again": [{"note": 1, "$file": a}], "text": quoted, "\"$file": b,
            "longer": {"$file": format!("{b}0")}, "path": {"$file": "notes.txt"},
        });
        assert_eq!(named_in(&payload.to_string()), [a]);
        assert_eq!(FileRef::of(&payload["again"][0]), Some(FileRef { id: a }));
        assert_eq!((FileRef::of(&payload["longer"]), FileRef::of(&payload["path"])), (None, None));
    }

    #[test]
    fn a_name_leads_nowhere_and_hides_nothing() {
        let names = [
            ("C:\\a\\発票 1.pdf", "発票 1.pdf"),
            ("../..", "file"),
            ("a\u{202e}fdp.exe\r\n", "afdp.exe"),
            ("", "file"),
        ];
        names.into_iter().for_each(|(stated, plain)| assert_eq!(plain_name(stated), plain));
    }
}
