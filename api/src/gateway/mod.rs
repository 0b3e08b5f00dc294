//! Gateways. Each call is an ordinary task, so nothing here checks, approves or sends anything.

mod answer;
pub(crate) mod caller;
pub(crate) mod mcp;
mod media;
mod offers;
