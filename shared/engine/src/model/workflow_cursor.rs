//! A workflow's place in its steps, which is its planner's `state`.

use leasehold_base::json::is_default;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub step: usize,
    /// How many of the step's items are done.
    #[serde(skip_serializing_if = "is_default")]
    pub item: usize,
    /// How many items the last action was for. Their results are the next observations.
    #[serde(skip_serializing_if = "is_default")]
    pub pending: usize,
}
