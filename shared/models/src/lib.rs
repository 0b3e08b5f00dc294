//! A task's conversation with a language model, in the formats of three APIs. It sends nothing, so the worker makes its
//! requests from it and the API rebuilds them.
//!
//! The log holds the tool list and each of the model's replies, as the provider sent it. Results stay in the calls' own
//! rows, and the conversation is put together from both for every request.

mod anthropic;
pub mod attachments;
pub mod chat;
mod chat_stream;
pub mod context;
pub mod conversation;
pub mod earlier;
pub mod errors;
pub mod formats;
mod json_parts;
pub mod markup;
pub mod offers;
mod parameters;
pub mod prompt;
pub mod recall;
mod responses;
pub mod transcript;
pub mod turn;
pub mod wire;
