//! `leasehold demo`: a worker is killed in the middle of a write, and the write still happens once.

mod service;

use std::{io::IsTerminal, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use leasehold_definitions::files::source::SourceFile;
use leasehold_engine::{
    access::{Grants, Role},
    model::{
        review::{DecisionKind, Review, ReviewDecision},
        status::Status,
    },
};
use leasehold_reaper::Reaper;
use leasehold_wire::{page::Page, task::TaskView, timeline::Event};
use serde_json::{Value, json};
use tokio::process::Child;
use tokio_util::sync::CancellationToken;

use self::service::Tickets;
use crate::{
    child_process,
    client::{Client, review_output, task_output, watch},
    definitions, output,
    postgres::Postgres,
    roles, settings,
};

/// Short, so that nobody has to wait for the default of 15 seconds.
const LEASE: &str = "3s";

fn say(text: impl std::fmt::Display) {
    output::line(format_args!("\n▶ {text}\n"));
}

pub async fn run() -> Result<()> {
    let interrupted = roles::stop_signal()?;
    say(
        "An agent investigates a failed job and proposes a ticket. Its worker is killed just after the ticket is made.\n  \
         Postgres, the workers and the kill are real. The planner is a script, not a model.",
    );
    let postgres = Postgres::throwaway().await?;
    let (stop, mut workers) = (CancellationToken::new(), Vec::new());
    let ended = interrupted.run_until_cancelled(play(&postgres.url, &mut workers, &stop)).await;
    stop.cancel();
    for worker in &mut workers {
        child_process::stop(worker).await?;
    }
    postgres.stop().await?;
    ended.context("interrupted")?
}

async fn play(database: &str, workers: &mut Vec<Child>, stop: &CancellationToken) -> Result<()> {
    let client = start_leasehold(database, stop).await?;
    let (tickets, listener) = (Arc::new(Tickets::default()), roles::listen_anywhere().await?);
    let service_url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, service::router(tickets.clone())).into_future());
    let file =
        SourceFile { name: "agent.yaml".into(), text: include_str!("agent.yaml").replace("SERVICE", &service_url) };
    definitions::send(&client, definitions::plainly(vec![file])).await?;

    workers.push(start_worker(database, "worker-1")?);
    let submitted: TaskView =
        client.post("/v1/tasks", &json!({"agent": "investigator", "input": {"job": "nightly-export"}})).await?;
    let following = watch::follow(&client, submitted.id, async |event| narrate(&client, event).await);
    let crash = async {
        tickets.first_made.notified().await;
        let victim = &mut workers[0];
        let process = victim.id().context("the worker has already stopped")?;
        victim.start_kill()?;
        child_process::stop(victim).await?;
        workers.push(start_worker(database, "worker-2")?);
        // Lets the events up to the dispatch be printed first.
        tokio::time::sleep(Duration::from_millis(300)).await;
        say(format_args!(
            "The ticket service has made the ticket. Before it could answer, worker-1 (process {process}) got SIGKILL.\n  \
             Leasehold cannot know whether the write arrived. The lease runs out within {LEASE}."
        ));
        std::future::pending().await
    };
    let task: TaskView = tokio::select! { ended = following => ended, failed = crash => failed }?;
    ensure!(task.status == Status::Succeeded, "the task ended as {}", task.status);

    say("The record of the task's calls:");
    task_output::show_calls(&client.get(&format!("/v1/tasks/{}/calls", task.id)).await?);
    let count = reqwest::get(format!("{service_url}/tickets")).await?.json::<Vec<Value>>().await?.len();
    let expected = usize::from(!task.output.parse()["ticket"].is_null());
    ensure!(count == expected, "the ticket service has {count} tickets, not {expected}");
    say(match count {
        0 => "The ticket service has 0 tickets: a write that is not approved is not sent.",
        _ => "The ticket service has 1 ticket. The write was looked up, not sent again.",
    });
    Ok(())
}

/// The API and a reaper, in this process.
async fn start_leasehold(database: &str, stop: &CancellationToken) -> Result<Client> {
    leasehold_store::migrate(&database.parse()?, true).await?;
    let (store, relay) = settings::open(database.parse()?, 10, None, Default::default()).await?;
    let (tenant, user) = ("demo".parse()?, "you".parse()?);
    store
        .set_user(None, &tenant, &user, &Grants { roles: vec![Role::Member, Role::Operator], ..Grants::default() })
        .await??;
    let key = store.create_key(None, &tenant, &user, Default::default()).await??;
    let listener = roles::listen_anywhere().await?;
    let client = Client::new(&format!("http://{}", listener.local_addr()?), key.secret)?;
    tokio::spawn(leasehold_api::serve(listener, store.clone(), relay.clone(), Default::default(), stop.clone()));
    let (reaper, stop) = (Reaper::embedded(store, relay, Duration::from_millis(200)), stop.clone());
    tokio::spawn(async move { reaper.run(stop).await });
    Ok(client)
}

fn start_worker(database: &str, name: &str) -> Result<Child> {
    let mut command = child_process::command(std::env::current_exe()?);
    command.args([
        "worker",
        "--name",
        name,
        "--lease",
        LEASE,
        "--poll",
        "100ms",
        "--drain",
        "0s",
        "--log-level",
        "error",
    ]);
    Ok(command.env_clear().env("LEASEHOLD_DATABASE_URL", database).spawn()?)
}

async fn narrate(client: &Client, event: &Event) -> Result<()> {
    output::line(watch::describe(event));
    match event.kind.as_str() {
        "task.parked" if event.data["reason"]["code"] == "approval" => {
            let open: Page<Review> = client.get("/v1/reviews?status=open").await?;
            decide(client, open.items.first().context("the review is gone")?).await?;
        }
        "call.uncertain" => {
            say("The reaper took the lease back. The write is uncertain, so worker-2 asks the service about its key.")
        }
        _ => {}
    }
    Ok(())
}

async fn decide(client: &Client, open: &Review) -> Result<()> {
    say("The planner can only propose. The write waits for a person, and holds no worker meanwhile:");
    review_output::show(open);
    let mut decision_kind = DecisionKind::Approve;
    if std::io::stdin().is_terminal() {
        output::line("\nApprove it? [Y/n]");
        let answer = output::read_line().await?;
        if !answer.is_some_and(|answer| ["", "y", "yes"].contains(&&*answer.trim().to_lowercase())) {
            decision_kind = DecisionKind::Reject;
        }
    } else {
        say("There is no terminal to ask at, so the demo approves it for you.");
    }
    client
        .post::<Review>(&format!("/v1/reviews/{}/decision", open.id), &ReviewDecision::on(open, decision_kind))
        .await
        .map(drop)
}
