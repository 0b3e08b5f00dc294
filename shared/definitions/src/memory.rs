//! The built-in tool with which an agent proposes to remember something about its user.

use std::sync::LazyLock;

use serde_json::json;

use crate::tool::Tool;

/// A definition of this name takes its place.
pub const REMEMBER: &str = "remember";
pub const MAX_MEMORY_CHARS: usize = 2000;
pub const MAX_MEMORIES: i64 = 100;

/// It is an ordinary write, so that it passes the same gate and is approved in the same way.
pub(crate) static TOOL: LazyLock<Tool> = LazyLock::new(|| {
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
    Tool { is_memory: true, ..serde_json::from_value(tool).expect("a valid definition") }
});
