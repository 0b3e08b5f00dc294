//! `leasehold agent …`

use std::time::Duration;

use anyhow::Result;
use leasehold_api::{Compared, TryRequest};
use leasehold_base::{id::Name, text::counted, time::Time};
use leasehold_definitions::rollout::Rollout;
use leasehold_wire::{
    comparison::{Comparison, TaskSummary, Trial},
    figures::Figures,
};
use reqwest::Method;

use super::{Client, Connection, past_argument};
use crate::output::{self, safe};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run the candidate as a shadow on the inputs of recent tasks, and show how it differs. No write is sent
    Try {
        name: Name,
        /// How many of the latest ended tasks
        #[arg(long, default_value_t = 100)]
        last: u32,
        /// The candidate, unless stated
        #[arg(long)]
        version: Option<u32>,
        /// Only start the shadows
        #[arg(long)]
        no_wait: bool,
    },
    /// Show two versions side by side
    Compare {
        name: Name,
        /// The live version, unless stated
        #[arg(long, value_name = "VERSION")]
        from: Option<u32>,
        /// The latest, unless stated
        #[arg(long, value_name = "VERSION")]
        to: Option<u32>,
        /// How long ago, such as 2h, or a time in RFC 3339. The last 7 days, unless stated
        #[arg(long, value_parser = past_argument)]
        since: Option<Time>,
    },
    /// Make the candidate the live version
    Promote { name: Name },
    /// End the trial, and keep the live version
    Rollback { name: Name },
}

pub async fn run(Args { command, connection }: Args) -> Result<()> {
    let client = connection.client()?;
    let end_trial = async |name: &Name, how: &str| {
        let rollout: Rollout = client.post(&format!("/v1/agents/{name}/{how}"), &()).await?;
        connection.print(&rollout, |it| output::line(format_args!("All new tasks of {name} run version {}.", it.live)));
        Ok(())
    };
    let comparison = match command {
        Command::Promote { name } => return end_trial(&name, "promote").await,
        Command::Rollback { name } => return end_trial(&name, "rollback").await,
        Command::Compare { name, from, to, since } => {
            compare(&client, &name, &Compared { from, to, since, shadows: None }).await?
        }
        Command::Try { name, last, version, no_wait } => {
            let trial: Trial =
                client.post(&format!("/v1/agents/{name}/try"), &TryRequest { last: Some(last), version }).await?;
            eprintln!("Started {} of version {}.", counted(trial.tasks.len(), "shadow"), trial.version);
            trial.skipped.iter().for_each(|it| eprintln!("Skipped the task {}: {}.", it.task_id, safe(&it.reason)));
            if no_wait {
                connection.print(&trial, |trial| trial.tasks.iter().for_each(output::line));
                return Ok(());
            }
            wait_for(&client, &trial).await?;
            compare(&client, &name, &Compared { to: Some(trial.version), shadows: Some(last), ..Compared::default() })
                .await?
        }
    };
    connection.print(&comparison, show);
    Ok(())
}

async fn compare(client: &Client, name: &Name, compared: &Compared) -> Result<Comparison> {
    client.send(client.request(Method::GET, &format!("/v1/agents/{name}/compare")).query(compared)).await
}

async fn wait_for(client: &Client, trial: &Trial) -> Result<()> {
    for id in &trial.tasks {
        while !client
            .get::<leasehold_wire::task::TaskView>(&format!("/v1/tasks/{id}?wait=30s"))
            .await?
            .status
            .is_final()
        {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    Ok(())
}

/// A column for each group.
pub(super) fn show_figures(groups: &[Figures]) {
    let lines = |it: &Figures| {
        let cost = ("cost", it.totals.cost.map_or("unknown".into(), |cost| cost.to_string()));
        [("", it.name()), ("tasks", it.totals.tasks.to_string())]
            .into_iter()
            .chain(it.quality.in_words())
            .chain([cost])
            .collect()
    };
    const SIDE_BY_SIDE: usize = 4;
    for (number, groups) in groups.chunks(SIDE_BY_SIDE).enumerate() {
        let columns: Vec<Vec<_>> = groups.iter().map(lines).collect();
        let row = |(index, (name, _)): (usize, &(&str, _))| {
            [name.to_string()].into_iter().chain(columns.iter().map(|column| column[index].1.clone())).collect()
        };
        (number > 0).then(|| output::line(""));
        output::grid(columns[0].iter().enumerate().map(row));
    }
    match groups.first() {
        None => eprintln!("No task was created in that time."),
        Some(first) if first.totals.approximate => eprintln!("These figures are of a sample of the latest tasks."),
        Some(_) => {}
    }
}

fn show(Comparison { figures, shadows, .. }: &Comparison) {
    show_figures(figures);
    let describe = |label: &str, course: &TaskSummary, (shows_writes, shows_output): (bool, bool)| {
        output::line(format_args!("  {label} {}", course.task_id));
        let none = course.writes.is_empty().then(|| "no write".into());
        let writes = course.writes.iter().map(|write| write.in_words()).chain(none).filter(|_| shows_writes);
        let ending = shows_output.then(|| format!("→ {}", course.ending_in_words()));
        writes.chain(ending).for_each(|line| output::line(format_args!("    {}", safe(&line))));
    };
    if shadows.same_writes.of > 0 {
        output::line(format_args!(
            "\nShadows proposed the same writes in {}, and gave the same output in {}.",
            shadows.same_writes, shadows.same_output
        ));
    }
    for difference in &shadows.differences {
        let differs = (!difference.same_writes, !difference.same_output);
        output::line("");
        describe("live  ", &difference.live, differs);
        describe("shadow", &difference.shadow, differs);
    }
    if shadows.running > 0 {
        eprintln!("{} still running.", counted(shadows.running, "shadow"));
    }
}
