//! What several commands do to a task, each written once.

pub(super) mod acceptance;
pub(super) mod admission;
pub(super) mod approvals;
pub(super) mod builder;
pub(super) mod business_keys;
pub(super) mod calls;
pub(super) mod children;
pub(super) mod compensation;
pub(super) mod ending;
pub(super) mod finish;
pub(super) mod limits;
pub(super) mod precedents;
pub(super) mod recovery;
pub(super) mod repeats;
pub(super) mod reviews;
pub(super) mod shadow;
pub(super) mod status;
pub(super) mod talk;
pub(super) mod timers;
