//! The tools that need no definition. A definition of the same name takes the place of one.

use std::sync::LazyLock;

use serde_json::json;

use crate::tool::{BuiltIn, Tool};

pub const REMEMBER: &str = "remember";
pub const READ_FILE: &str = "leasehold.read_file";
pub const MAX_MEMORY_CHARS: usize = 2000;
pub const MAX_MEMORIES: i64 = 100;

impl BuiltIn {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            REMEMBER => Some(Self::Remember),
            READ_FILE => Some(Self::ReadFile),
            _ => None,
        }
    }

    pub fn tool(self) -> &'static Tool {
        match self {
            Self::Remember => &REMEMBERING,
            Self::ReadFile => &READING,
        }
    }
}

/// What an argument that is a file fits.
pub(crate) fn file_schema() -> serde_json::Value {
    json!({"type": "object", "properties": {"$file": {"type": "string"}}, "required": ["$file"]})
}

/// It reaches only its task's own files, so any agent may call it.
static READING: LazyLock<Tool> = LazyLock::new(|| {
    let file = file_schema();
    let offset = json!({"type": "integer", "minimum": 0, "maximum": u32::MAX, "description": "The byte to start at. 0 unless stated."});
    let search =
        json!({"type": "string", "minLength": 1, "maxLength": 200, "description": "Text to find, in either case."});
    let tool = json!({
        "description": "Reads a page of a text file or of a large result. With `search`, it gives the places where that text is.",
        "risk": "R0",
        "parameters": {
            "type": "object", "properties": {"file": file, "offset": offset, "search": search}, "required": ["file"],
            "additionalProperties": false,
        },
        "timeout": "2m",
    });
    Tool { built_in: Some(BuiltIn::ReadFile), ..serde_json::from_value(tool).expect("a valid definition") }
});

/// It is an ordinary write, so that it passes the same gate and is approved in the same way.
static REMEMBERING: LazyLock<Tool> = LazyLock::new(|| {
    let name = json!({"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$", "description": "Such as `language`."});
    let content = json!({"type": "string", "minLength": 1, "maxLength": MAX_MEMORY_CHARS});
    let tool = json!({
        "description": "Keeps a lasting preference of the user's for later conversations, if they agree. It replaces one of the same name.",
        "risk": "R2",
        "parameters": {
            "type": "object", "properties": {"name": name, "content": content}, "required": ["name", "content"],
            "additionalProperties": false,
        },
        "approval": {"in_chat": true, "impact": "Remembers this about you: ${{ args.content }}"},
        "idempotent": true,
        "repeatable": true,
    });
    Tool { built_in: Some(BuiltIn::Remember), ..serde_json::from_value(tool).expect("a valid definition") }
});
