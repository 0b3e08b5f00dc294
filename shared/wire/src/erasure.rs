//! What erasing a user did, and what it could not do yet.

use leasehold_base::word_enum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_LISTED: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Erasure {
    /// Nothing of theirs is left.
    pub complete: bool,
    /// How many this request erased.
    pub tasks: usize,
    pub threads: usize,
    pub memories: usize,
    /// What cannot be erased yet, up to 1,000.
    pub remaining: Vec<Kept>,
    /// The request ran out of time. The same request goes on from there.
    pub has_more: bool,
}

word_enum! {
    pub enum KeptKind {
        Task,
        Thread,
        File,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Kept {
    pub kind: KeptKind,
    /// For a thread, its key.
    pub id: String,
    pub reason: String,
}

impl Erasure {
    pub fn keep(&mut self, kept: Kept) {
        self.remaining.extend((self.remaining.len() < MAX_LISTED).then_some(kept));
    }
}
