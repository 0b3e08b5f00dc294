//! What a task does: its calls, approvals, waits, children and planners.

mod approvals;
mod children;
mod compensation;
mod dispatch;
mod gate;
mod histories;
mod http2;
mod limits;
mod mcp;
mod mcp_sdks;
mod model_replies;
mod models;
mod policy;
mod protocol;
mod repeats;
mod replies;
mod results;
mod spending;
mod trees;
mod uncertain;
mod unconfirmed;
mod waits;
mod workflows;
