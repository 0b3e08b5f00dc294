//! An OpenAPI document, and the references inside it.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// References that lead through more than this go in a circle.
const MAX_HOPS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Document<'a> {
    pub root: &'a Value,
    /// Its schemas are then in a dialect of their own, and not plain JSON Schema.
    pub is_3_0: bool,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Value) -> Result<Self, String> {
        match root.get("openapi").map(leasehold_base::json::text) {
            Some(version) if version.starts_with("3.0") || version.starts_with("3.1") => {
                Ok(Self { root, is_3_0: version.starts_with("3.0") })
            }
            Some(version) => Err(format!("this is OpenAPI {version}, and only 3.0 and 3.1 can be imported")),
            None if root.get("swagger").is_some() => Err("this is Swagger 2; convert it to OpenAPI 3 first".into()),
            None => Err("this is no OpenAPI document, since it has no `openapi` key".into()),
        }
    }

    /// No other file and no URL is ever read.
    pub fn target(self, reference: &str) -> Result<&'a Value, String> {
        let pointer = reference.strip_prefix('#').ok_or_else(|| format!("`{reference}` is outside this file"))?;
        let found = self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        found.ok_or_else(|| format!("`{reference}` points to nothing"))
    }

    /// The value itself, unless it is a reference.
    pub fn resolve(self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MAX_HOPS {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            value = self.target(reference)?;
        }
        Err("its references go in a circle".into())
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The first paragraph, on one line. The rest would mostly fill a model's context with links and examples.
pub(super) fn summary_of(text: &Value) -> Option<String> {
    const MAX_BYTES: usize = 400;
    let text = text.as_str()?.replace("\r\n", "\n").replace("<p>", "").replace("</p>", "\n\n");
    let line = text.trim().split("\n\n").next()?.split_whitespace().collect::<Vec<_>>().join(" ");
    let end =
        if line.len() <= MAX_BYTES { line.len() } else { line[..line.floor_char_boundary(MAX_BYTES)].rfind(' ')? };
    (end > 0).then(|| format!("{}{}", &line[..end], if end < line.len() { " …" } else { "" }))
}
