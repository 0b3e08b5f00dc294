//! Every rule about tasks. Nothing here does I/O, reads a clock or draws a random number: callers pass those in.
//!
//! Each layer uses only those before it: `access`, `model`, `policy`, `commands`, `planners`.

pub mod access;
pub mod commands;
pub mod model;
pub mod planners;
pub mod policy;
