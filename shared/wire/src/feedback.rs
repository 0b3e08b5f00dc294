//! What a person thought of a task's result.

use leasehold_base::{id::UserName, refusal::Refusal, time::Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_NOTE_BYTES: usize = 8 << 10;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFeedback {
    /// From 0 for the worst to 1 for the best.
    #[schema(minimum = 0, maximum = 1)]
    pub score: f64,
    pub note: Option<String>,
}

impl NewFeedback {
    pub fn check(&self) -> Result<(), Refusal> {
        match self.note.as_ref().map_or(0, String::len) {
            _ if !(0.0..=1.0).contains(&self.score) => Err(Refusal::invalid("invalid_body", "`score` is from 0 to 1")),
            ..=MAX_NOTE_BYTES => Ok(()),
            _ => Err(Refusal::invalid("invalid_body", format!("a note may have {MAX_NOTE_BYTES} bytes"))),
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Feedback {
    pub user: UserName,
    pub score: f64,
    pub note: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
}
