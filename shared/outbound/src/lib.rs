//! Requests that leave Leasehold: the HTTP client, what its failures mean, signatures and secrets.

pub mod body;
pub mod http;
pub mod mail;
pub mod secrets;
pub mod signing;
pub mod slack;
