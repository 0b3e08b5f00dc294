//! End-to-end tests, on real Postgres, real RabbitMQ and real processes. Run them with `scripts/test`.
#![allow(clippy::unwrap_used)]

mod api;
mod apps;
mod cli;
mod compat;
mod data;
mod engine;
mod fleet;
mod fuzz;
mod gateways;
mod layout;
mod support;
mod threads;
mod versions;
