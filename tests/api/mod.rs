//! The HTTP API: intake, rights, tenants, records and the review queue.

mod input;
mod intake;
mod records;
mod review_queue;
mod routes;
mod tenants;
