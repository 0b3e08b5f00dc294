//! Connections to MCP servers, which outlive any one call.

pub(crate) mod http;
pub(crate) mod listing;
pub(crate) mod servers;
pub(crate) mod stderr;
