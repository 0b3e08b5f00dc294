//! The signed-in user who is looking at a page.

use leasehold_base::json;
use leasehold_store::Authenticated;

use super::form::Form;

pub(super) struct Visitor {
    pub by: Authenticated,
    pub session: String,
    /// What they have just posted. If that is refused, the page is shown again with it.
    pub typed: Form,
    /// Why it was refused.
    pub refusal: Option<String>,
}

impl Visitor {
    /// Only someone who can read this session's pages can know it.
    pub fn csrf_token(&self) -> String {
        json::digest(&("csrf", &self.session))
    }
}
