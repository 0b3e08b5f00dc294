//! What holds when processes, the database or the broker fail, and when many run at once.

mod bounds;
mod broker;
mod campaign;
mod database;
mod database_settings;
mod fairness;
mod late_replies;
mod leases;
mod neighbours;
mod outages;
mod readiness;
mod schedules;
mod telemetry;
mod webhooks;
