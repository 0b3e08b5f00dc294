//! The commands, and the examples that use them.

mod commands;
mod eval;
mod examples;
