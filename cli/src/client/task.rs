//! `leasehold task …`

use std::process::ExitCode;

use anyhow::Result;
use leasehold_base::{
    id::{Name, Tag, TaskId},
    json::{self, empty_object},
    time::Time,
};
use leasehold_definitions::budget::Budget;
use leasehold_engine::{
    commands::{ForkRequest, Submission},
    model::status::Status,
};
use leasehold_models::transcript::Transcript;
use leasehold_wire::{feedback::NewFeedback, task::TaskView};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Client, Connection, budget_argument, bulk_action, json_argument,
    task_filter::Filter,
    task_output::{show, show_calls, show_list},
    time_argument, watch,
};
use crate::output::{self, excerpt};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

pub(super) const EXIT_CODES: &str = "The exit code tells how the task ended: 0 succeeded, 3 failed, 4 refused, 5 cancelled. 1 and 2 are errors of the command.";

#[derive(clap::Subcommand)]
enum Command {
    /// Submit a task
    #[command(after_help = EXIT_CODES)]
    Submit(Box<Submit>),
    /// Show a task
    Show { id: TaskId },
    /// List tasks, newest first
    List {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// Follow a task's events until it ends
    #[command(after_help = EXIT_CODES)]
    Watch { id: TaskId },
    /// Show each call of a task: step, state, approval, key and receipt
    Calls { id: TaskId },
    /// Cancel a task and its descendants
    Cancel { id: TaskId },
    /// Let calls under way finish, and start nothing new
    Pause { id: TaskId },
    /// Resume a paused task
    Resume { id: TaskId },
    /// Cancel, pause or resume all the tasks that match a filter
    Bulk(bulk_action::Args),
    /// Send a task a signal
    Signal {
        id: TaskId,
        name: Name,
        /// JSON, @FILE or -
        #[arg(long, value_parser = json_argument)]
        payload: Option<Value>,
        /// A second signal with this key is dropped
        #[arg(long)]
        idempotency_key: Option<Tag>,
    },
    /// Tell a task something. Its unsent writes are withdrawn, and its planner hears it at the next step
    Steer { id: TaskId, message: String },
    /// Start a new task from a step of a final one, without repeating its writes
    Fork {
        id: TaskId,
        /// The first step to decide again. The last one, unless stated
        #[arg(long)]
        step: Option<u32>,
        /// Of the agent. The task's own, unless stated
        #[arg(long)]
        version: Option<u32>,
        /// Send no write, and ask nobody
        #[arg(long)]
        shadow: bool,
    },
    /// Show what the model was given at a step, and what it said
    Transcript {
        id: TaskId,
        /// The last, unless stated
        #[arg(long)]
        step: Option<u32>,
        /// Print the request's body in the form of the model's own API
        #[arg(long)]
        raw: bool,
    },
    /// Score a task
    Feedback {
        id: TaskId,
        /// From 0 for the worst to 1 for the best
        #[arg(long)]
        score: f64,
        #[arg(long)]
        note: Option<String>,
    },
    /// Start the task that undoes a final task's writes
    Compensate {
        id: TaskId,
        /// Start a new one, for the writes that the last left standing
        #[arg(long)]
        again: bool,
    },
    /// Show what you can do to a task now
    Actions { id: TaskId },
    /// Print a task with its events, calls and reviews, as JSON
    Export {
        id: TaskId,
        /// Print it as a file of cases for `leasehold eval`, which replays what its tools and reviewers said
        #[arg(long)]
        as_case: bool,
    },
    /// Erase a final task's payloads. Its status, times, usage and audit trail stay
    Erase { id: TaskId },
}

#[derive(clap::Args)]
struct Submit {
    agent: String,
    /// JSON, @FILE or -
    #[arg(long, value_parser = json_argument)]
    input: Option<Value>,
    /// Higher goes first among the tenant's tasks
    #[arg(long, allow_negative_numbers = true)]
    priority: Option<i16>,
    /// In RFC 3339
    #[arg(long, value_parser = time_argument)]
    run_at: Option<Time>,
    /// Lower limits than the agent's, as JSON
    #[arg(long, value_parser = budget_argument)]
    budget: Option<Budget>,
    #[arg(long)]
    concurrency_key: Option<Tag>,
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(Tag, Tag)>,
    /// Submitting again with this key gives the same task
    #[arg(long)]
    idempotency_key: Option<Tag>,
    /// Of the agent. The live one, or during a trial perhaps the candidate, unless stated
    #[arg(long)]
    version: Option<u32>,
    /// Send no write, and ask nobody
    #[arg(long)]
    shadow: bool,
    /// Follow its events until it ends
    #[arg(long)]
    watch: bool,
    /// Wait for it to end, and then show it
    #[arg(long, conflicts_with = "watch")]
    wait: bool,
}

fn label(text: &str) -> Result<(Tag, Tag), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.parse()?, value.parse()?))
}

pub async fn run(Args { command, connection }: Args) -> Result<ExitCode> {
    let client = connection.client()?;
    let act = async |id: TaskId, action: &str, body: Value| {
        client.post::<TaskView>(&format!("/v1/tasks/{id}/{action}"), &body).await
    };
    let task = match command {
        Command::Submit(args) => {
            let (watch, wait) = (args.watch, args.wait);
            let task = submit(&client, *args).await?;
            if watch || wait {
                eprintln!("Submitted the task {}.", task.id);
                return follow(&client, &connection, task.id, watch).await;
            }
            task
        }
        Command::Watch { id } => return follow(&client, &connection, id, true).await,
        Command::List { filter, limit } => {
            connection.print(&client.list("/v1/tasks", &filter.as_query(), limit).await?, show_list);
            return Ok(ExitCode::SUCCESS);
        }
        Command::Bulk(args) => return bulk_action::run(&client, &connection, args).await.map(|()| ExitCode::SUCCESS),
        Command::Calls { id } => {
            connection.print(&client.list(&format!("/v1/tasks/{id}/calls"), &(), usize::MAX).await?, show_calls);
            return Ok(ExitCode::SUCCESS);
        }
        Command::Export { id, as_case: true } => {
            output::json(&crate::eval::export::as_cases(&client, id).await?);
            return Ok(ExitCode::SUCCESS);
        }
        Command::Export { id, .. } => {
            output::json(&client.get::<Value>(&format!("/v1/tasks/{id}/export")).await?);
            return Ok(ExitCode::SUCCESS);
        }
        Command::Erase { id } => {
            client.respond(client.request(Method::DELETE, &format!("/v1/tasks/{id}"))).await?;
            client.get(&format!("/v1/tasks/{id}")).await?
        }
        Command::Steer { id, message } => {
            client
                .post_idempotent::<Value>(&format!("/v1/tasks/{id}/messages"), &json!({"content": message}), None)
                .await?;
            client.get(&format!("/v1/tasks/{id}")).await?
        }
        Command::Show { id } => client.get(&format!("/v1/tasks/{id}")).await?,
        Command::Cancel { id } => act(id, "cancel", Value::Null).await?,
        Command::Pause { id } => act(id, "pause", Value::Null).await?,
        Command::Resume { id } => act(id, "resume", Value::Null).await?,
        Command::Compensate { id, again } => act(id, &format!("compensate?again={again}"), Value::Null).await?,
        Command::Actions { id } => {
            connection.print(
                &client.get(&format!("/v1/tasks/{id}/actions")).await?,
                |offers: &leasehold_engine::commands::offers::Offers| {
                    let open = offers.actions.iter().map(|action| [action.to_string(), "you can".into()]);
                    let refused = offers.refused.iter().map(|(action, why)| [action.to_string(), why.clone()]);
                    output::table(["ACTION", "NOW"], open.chain(refused), "Nothing can be done to it.");
                },
            );
            return Ok(ExitCode::SUCCESS);
        }
        Command::Fork { id, step, version, shadow } => {
            act(id, "fork", json!(ForkRequest { step, version, shadow })).await?
        }
        Command::Transcript { id, step, raw } => {
            let request = client.request(Method::GET, &format!("/v1/tasks/{id}/transcript"));
            let transcript: Transcript = client.send(request.query(&[("step", step)]).query(&[("raw", raw)])).await?;
            connection
                .print(&transcript, |it| it.request.as_ref().map_or_else(|| super::transcript::show(it), output::json));
            return Ok(ExitCode::SUCCESS);
        }
        Command::Feedback { id, score, note } => {
            let given: Value = client.post(&format!("/v1/tasks/{id}/feedback"), &NewFeedback { score, note }).await?;
            connection.print(&given, |_| eprintln!("Your feedback is stored."));
            return Ok(ExitCode::SUCCESS);
        }
        Command::Signal { id, name, payload, idempotency_key } => {
            client.post_idempotent(&format!("/v1/tasks/{id}/signals/{name}"), &payload, idempotency_key).await?
        }
    };
    connection.print(&task, show);
    Ok(ExitCode::SUCCESS)
}

async fn submit(client: &Client, args: Submit) -> Result<TaskView> {
    let Submit {
        agent, input, priority, run_at, budget, concurrency_key, label, idempotency_key, version, shadow, ..
    } = args;
    let (input, labels) = (input.unwrap_or_else(empty_object), Some(label.into_iter().collect()));
    client
        .post_idempotent(
            "/v1/tasks",
            &Submission { agent, input, priority, run_at, budget, concurrency_key, labels, version, shadow },
            idempotency_key,
        )
        .await
}

async fn follow(client: &Client, connection: &Connection, id: TaskId, shows_events: bool) -> Result<ExitCode> {
    let task = watch::follow(client, id, async |event| {
        match (shows_events, connection.json) {
            (true, true) => output::line(json::encode(event)),
            (true, false) => output::line(watch::describe(event)),
            (false, _) if event.kind == "review.opened" => eprintln!("{}", watch::describe(event)),
            (false, _) => {}
        }
        Ok(())
    });
    let task = task.await?;
    match (shows_events, connection.json) {
        (true, true) => {}
        (true, false) => output::fields([("output", excerpt(&task.output.parse(), usize::MAX))]),
        (false, _) => connection.print(&task, show),
    }
    Ok(exit_code(task.status))
}

pub(super) fn exit_code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Succeeded => 0,
        Status::Refused => 4,
        Status::Cancelled => 5,
        _ => 3,
    })
}
