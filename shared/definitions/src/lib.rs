//! What operators define: models, MCP servers, tools, agents, workflows, schedules, webhooks, allowances and channels,
//! with the rules and budgets in them. `files` reads and checks them, and `catalog` holds every stored version.

pub mod agent;
pub mod allowance;
pub mod approval;
pub mod budget;
pub mod built_in;
pub mod catalog;
pub mod channel;
pub mod definition;
pub mod destination;
pub mod files;
pub mod gateway;
pub mod http;
pub mod mask;
pub mod mcp;
pub mod model;
pub mod openapi;
pub mod pacing;
pub mod readable;
pub mod receiver;
pub mod rollout;
pub mod rule;
pub mod schedule;
pub mod secret;
pub mod shaping;
pub mod template;
pub mod tool;
pub mod url_template;
pub mod web_url;
pub mod webhook;
pub mod workflow;
