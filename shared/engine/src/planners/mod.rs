//! The planners that need no I/O. They only propose, like any other, so their calls pass the same gate.

pub mod compensation;
pub mod single_call;
pub mod workflow;
