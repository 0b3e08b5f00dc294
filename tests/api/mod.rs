//! The HTTP API: intake, rights, tenants, records and the review queue.

mod actions;
mod administration;
mod bulk_actions;
mod input;
mod intake;
mod overload;
mod plans;
mod records;
mod review_queue;
mod routes;
mod tenants;
