//! What of a tool's result may be stored: `keep`, `mask`, `schema` and `max_bytes`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::Schema;

pub const MASK: &str = "***";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Shaping {
    /// Dotted paths. A path goes through every element of a list.
    pub keep: Option<Vec<String>>,
    pub mask: Vec<String>,
    /// What a successful reply must fit, judged after `keep` and before `mask`.
    pub schema: Option<Schema>,
    pub max_bytes: usize,
}

impl Default for Shaping {
    fn default() -> Self {
        Self { keep: None, mask: Vec::new(), schema: None, max_bytes: 64 << 10 }
    }
}

/// A set of dotted paths, as a tree.
#[derive(Debug, Default)]
pub struct Paths<'a> {
    /// A path ends here, so everything below belongs to it.
    pub whole: bool,
    pub fields: BTreeMap<&'a str, Paths<'a>>,
}

impl<'a> Paths<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        let mut root = Self::default();
        for path in paths {
            path.split('.').fold(&mut root, |node, field| node.fields.entry(field).or_default()).whole = true;
        }
        root
    }

    fn mask(&self, value: &mut Value) {
        match value {
            _ if self.whole => *value = MASK.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item)),
            Value::Object(fields) => {
                for (name, below) in &self.fields {
                    fields.get_mut(*name).into_iter().for_each(|field| below.mask(field));
                }
            }
            _ => {}
        }
    }
}

impl Shaping {
    pub const MAX_BYTES: usize = 4 << 20;

    /// Whether some of a reply must not be seen, so that a reply that cannot be taken apart cannot be shown.
    pub fn hides_fields(&self) -> bool {
        self.keep.is_some() || !self.mask.is_empty()
    }

    pub fn apply_mask(&self, value: &mut Value) {
        Paths::new(&self.mask).mask(value);
    }
}
