//! `leasehold call`

use std::{process::ExitCode, time::Duration};

use anyhow::Result;
use leasehold_base::id::{Name, Tag};
use leasehold_engine::{commands::GatewayCall, model::status::Status};
use leasehold_wire::task::TaskView;
use serde_json::Value;

use super::{
    Connection, Unavailable, json_argument,
    task::{EXIT_CODES, exit_code},
    task_output::show,
};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct CallArgs {
    gateway: Name,
    /// One of its tools or agents
    tool: String,
    /// JSON, @FILE or -
    #[arg(long, default_value = "{}", value_parser = json_argument)]
    arguments: Value,
    /// Calling again with this key gives the same task
    #[arg(long)]
    idempotency_key: Option<Tag>,
    #[command(flatten)]
    connection: Connection,
}

/// It polls, since a gateway's key cannot read a task's events.
pub async fn call(CallArgs { gateway, tool, arguments, idempotency_key, connection }: CallArgs) -> Result<ExitCode> {
    let (client, path) = (connection.client()?, format!("/v1/gateways/{gateway}/calls"));
    let mut task: TaskView = client.post_idempotent(&path, &GatewayCall { tool, arguments }, idempotency_key).await?;
    while !task.status.is_final() {
        let before = task.status;
        match client.get(&format!("/v1/tasks/{}?wait=30s", task.id)).await {
            Ok(now) => task = now,
            Err(error) if error.is::<Unavailable>() => tokio::time::sleep(Duration::from_secs(1)).await,
            Err(error) => return Err(error),
        }
        match (before, task.status, &task.reason) {
            (Status::InReview, Status::InReview, _) => tokio::time::sleep(Duration::from_millis(500)).await,
            (_, Status::InReview, Some(reason)) => {
                eprintln!("The task {} waits for a person: {}.", task.id, output::safe(&reason.message))
            }
            _ => {}
        }
    }
    connection.print(&task, show);
    Ok(exit_code(task.status))
}
