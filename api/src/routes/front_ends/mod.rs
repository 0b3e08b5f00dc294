//! A turn in the protocols of chat front ends. Each is a view of the thread's own stream.

pub(super) mod ag_ui;
pub(super) mod ai_sdk;
mod parts;
mod reply;
