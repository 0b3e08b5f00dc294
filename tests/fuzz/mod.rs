//! Seeded fuzzing of the parsers that are our own. Each case is a sound input with a few mutations.
//! `scripts/fuzz-parsers` runs many more cases than the default tests do.

mod app_protocol;
mod mutation;
mod openapi;
mod streams;
mod templates;
