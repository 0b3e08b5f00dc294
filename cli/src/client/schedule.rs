//! `leasehold schedule …`

use anyhow::Result;
use leasehold_api::ScheduleView;
use leasehold_base::id::Name;
use leasehold_wire::page::Page;

use super::{Connection, task_output};
use crate::output::{self, or_blank};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List schedules, with their next runs
    List,
    /// Start no more tasks until it is resumed
    Pause { name: Name },
    /// Go on from the next occurrence
    Resume { name: Name },
    /// Start its task now
    Run { name: Name },
}

pub async fn run(Args { command, connection }: Args) -> Result<()> {
    let client = connection.client()?;
    let show_one = |schedule: &ScheduleView| show(std::slice::from_ref(schedule));
    match command {
        Command::List => {
            connection.print(&client.list("/v1/schedules", &(), usize::MAX).await?, |page: &Page<_>| show(&page.items))
        }
        Command::Pause { name } => {
            connection.print(&client.post(&format!("/v1/schedules/{name}/pause"), &()).await?, show_one)
        }
        Command::Resume { name } => {
            connection.print(&client.post(&format!("/v1/schedules/{name}/resume"), &()).await?, show_one)
        }
        Command::Run { name } => {
            connection.print(&client.post(&format!("/v1/schedules/{name}/run"), &()).await?, task_output::show)
        }
    }
    Ok(())
}

fn show(schedules: &[ScheduleView]) {
    let row = |schedule: &ScheduleView| {
        let none = if schedule.paused { "paused" } else { "ended" };
        [
            schedule.name.to_string(),
            format!("{} {}", schedule.cron, schedule.timezone),
            schedule.agent.to_string(),
            format!("{}/{}", schedule.tenant, schedule.user),
            schedule.next_runs.first().map_or(none.into(), |next| output::time(*next)),
            or_blank(schedule.last_problem.as_ref().map(|problem| &problem.message)),
        ]
    };
    output::table(
        ["NAME", "WHEN", "AGENT", "OWNER", "NEXT RUN", "LAST PROBLEM"],
        schedules.iter().map(row),
        "There is no schedule.",
    );
}
