//! The signed-in user who is looking at a page.

use leasehold_base::json;
use leasehold_store::Authenticated;

pub(super) struct Visitor {
    pub by: Authenticated,
    pub session: String,
}

impl Visitor {
    /// Only someone who can read this session's pages can know it.
    pub fn csrf_token(&self) -> String {
        json::digest(&("csrf", &self.session))
    }
}
