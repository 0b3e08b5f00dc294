//! Threads: their turns, messages and tokens, and what is remembered about their users.

mod erase;
mod memories;
mod past;
mod post;
pub(crate) mod queries;
pub(crate) mod tokens;
