//! Requests that leave Leasehold: the HTTP client, what its failures mean, signatures, secrets and shaped replies.

pub mod body;
pub mod http;
pub mod mail;
mod oauth;
mod pools;
pub mod reply;
pub mod secrets;
pub mod signing;
pub mod slack;
