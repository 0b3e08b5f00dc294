//! What holds when processes, the database or the broker fail, and when many run at once.

mod broker;
mod campaign;
mod database;
mod database_settings;
mod fairness;
mod leases;
mod schedules;
mod telemetry;
mod webhooks;
