//! What every other crate is written in: ids, time, money, JSON, schemas and errors.

pub mod effort;
pub mod fault;
pub mod file;
pub mod id;
pub mod json;
mod macros;
pub mod money;
pub mod payload;
pub mod queue;
pub mod refusal;
pub mod schema;
pub mod text;
pub mod time;
