//! Tenants, users, keys and sessions.

pub(crate) mod authenticated;
mod erase;
pub(crate) mod grants;
pub(crate) mod keys;
pub(crate) mod logins;
mod slack_links;
pub(crate) mod users;
