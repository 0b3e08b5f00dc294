//! What every role tells the outside about itself: its metrics, and its place in a task's trace.

pub mod metrics;
mod trace;

pub use trace::{TRACE_ONLY, current_traceparent, join, trace_id, traceparent};
