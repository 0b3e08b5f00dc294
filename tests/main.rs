//! End-to-end tests, on real Postgres, real RabbitMQ and real processes. Run them with `scripts/test`.
#![allow(clippy::unwrap_used)]

mod approvals;
mod broker;
mod campaign;
mod children;
mod commands;
mod compatibility;
mod compensation;
mod database;
mod database_settings;
mod eval;
mod examples;
mod fairness;
mod formats;
mod gate;
mod histories;
mod http2;
mod input;
mod intake;
mod layout;
mod leases;
mod limits;
mod mcp;
mod mcp_sdks;
mod model_replies;
mod models;
mod protocol;
mod records;
mod repeats;
mod replies;
mod results;
mod review_queue;
mod rig;
mod routes;
mod schedules;
mod telemetry;
mod tenants;
mod trees;
mod uncertain;
mod unconfirmed;
mod upgrades;
mod waits;
mod webhooks;
mod workflows;

/// The definitions that most tests start from.
const BASICS: &str = "
tools:
  read: {risk: R0, http: {url: WORLD/read}, retry: {initial: 50ms, max_attempts: 3}}
  write: {risk: R2, permission: use, http: {url: WORLD/write}, retry: {initial: 50ms, max_attempts: 3}}
  auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}}
  pay: {risk: R3, permission: use, http: {url: WORLD/pay}, allow: args.cents <= 500, approval: {permission: approve, impact: 'Pays ${{ args.cents }}.'}}
  wipe: {risk: R4}
agents:
  script: {planner: {http: {url: WORLD/script}}, tools: [read, write, auto, pay, wipe], spawns: [script], retry: {initial: 50ms, max_attempts: 3}}
";
