//! `leasehold chat`: a conversation in the terminal.

use std::{
    io::{IsTerminal, Write},
    time::Duration,
};

use anyhow::Result;
use futures::StreamExt;
use leasehold_base::{file::FileRef, id::Tag, json};
use leasehold_wire::thread::{Accepted, Content, Cursor, NewMessage, Part, ThreadView, TypedPart};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Client, Connection, Unavailable, thread::path_of};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    agent: String,
    /// The key of a thread to go on with. A new one, unless stated
    #[arg(long)]
    thread: Option<Tag>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Args { agent, thread, connection }: Args) -> Result<()> {
    let (client, key) =
        (connection.client()?, thread.map_or_else(|| uuid::Uuid::now_v7().to_string(), |key| key.to_string()));
    eprintln!(
        "The thread is {}. `/attach PATH` adds a file to your next message, and Ctrl-D leaves.",
        output::safe(&key)
    );
    let path = path_of(&key);
    let mut parts = Vec::new();
    while let Some(line) = read_line("> ").await? {
        if let Some(path) = line.strip_prefix("/attach ") {
            match super::file::upload(&client, path.trim().as_ref(), None).await {
                Ok(file) => parts.push(Part::File(FileRef { id: file.id })),
                Err(error) => eprintln!("{}", output::safe(&format!("{error:#}"))),
            }
        } else if !line.trim().is_empty() {
            parts.push(Part::Typed(TypedPart::Text { text: line }));
            let content = Content::Parts(std::mem::take(&mut parts));
            let message = NewMessage { agent: Some(agent.clone()), content, if_busy: None };
            let accepted: Accepted = client.post_idempotent(&format!("{path}/messages"), &message, None).await?;
            Turn { client: &client, path: &path, cursor: accepted.cursor.unwrap_or_default(), is_in_line: false }
                .show()
                .await?;
        }
    }
    Ok(())
}

async fn read_line(prompt: &str) -> Result<Option<String>> {
    if std::io::stdin().is_terminal() {
        eprint!("{prompt}");
    }
    output::read_line().await
}

struct Turn<'a> {
    client: &'a Client,
    path: &'a str,
    cursor: Cursor,
    /// Words have been printed that are not yet a message.
    is_in_line: bool,
}

impl Turn<'_> {
    /// Returns once it is the user's turn again. It goes on through an outage of the API.
    async fn show(&mut self) -> Result<()> {
        loop {
            let request = self.client.request(Method::GET, &format!("{}/events", self.path));
            match self.client.respond(request.header("last-event-id", self.cursor.to_string())).await {
                Ok(response) => {
                    let mut frames = std::pin::pin!(sse_stream::SseStream::from_bytes_stream(response.bytes_stream()));
                    while let Some(Ok(frame)) = frames.next().await {
                        self.cursor = frame.id.and_then(|id| id.parse().ok()).unwrap_or(self.cursor);
                        if self
                            .take(&frame.data.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
                            .await?
                        {
                            return Ok(());
                        }
                    }
                }
                Err(error) if !error.is::<Unavailable>() => return Err(error),
                Err(_) => {}
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    /// Says whether it is the user's turn.
    async fn take(&mut self, event: &Value) -> Result<bool> {
        let (data, kind) = (&event["data"], event["type"].as_str().unwrap_or_default());
        let why = || output::safe(&json::text(&data["reason"]["message"])).to_string();
        match kind {
            "text.delta" => {
                self.is_in_line = true;
                let mut out = std::io::stdout();
                write!(out, "{}", output::safe_lines(&json::text(&event["text"]))).and_then(|()| out.flush())?;
            }
            "text.reset" if std::mem::take(&mut self.is_in_line) => output::line(" [taken back]"),
            "message.created" if data["role"] == "assistant" && std::mem::take(&mut self.is_in_line) => {
                output::line("")
            }
            "review.opened" if data["kind"] == "approval" => self.offer(&data["review_id"]).await?,
            "review.opened" => eprintln!("It waits for a person: {}", why()),
            "task.failed" | "task.cancelled" => eprintln!("The turn ended without an answer: {}", why()),
            _ => {}
        }
        let has_asked = kind == "task.parked" && data["reason"]["code"] == "question";
        Ok(has_asked || ["task.succeeded", "task.refused", "task.failed", "task.cancelled"].contains(&kind))
    }

    async fn offer(&self, review: &Value) -> Result<()> {
        let thread: ThreadView = self.client.get(self.path).await?;
        let mut approvals = thread.turn.into_iter().flat_map(|turn| turn.approvals);
        let Some(approval) = approvals.find(|it| *review == it.review_id.to_string()) else { return Ok(()) };
        let (id, call) =
            (approval.review_id, format!("{} {}", approval.tool.unwrap_or_default(), approval.arguments.text()));
        eprintln!(
            "This needs approval: {}",
            output::safe(&approval.impact.map_or(call.clone(), |impact| format!("{impact} ({call})")))
        );
        approval.caution.iter().for_each(|caution| eprintln!("Caution: {caution}."));
        if !approval.can_decide {
            eprintln!("It waits for someone else, who can run: leasehold review decide {id} approve");
            return Ok(());
        }
        let is_yes = read_line("Approve it? [y/N] ")
            .await?
            .is_some_and(|line| ["y", "yes"].contains(&&*line.trim().to_lowercase()));
        let decision = if is_yes { "approve" } else { "reject" };
        let body = json!({"decision": decision, "expected_version": approval.version, "plan_hash": approval.plan_hash});
        if let Err(error) = self.client.post::<Value>(&format!("/v1/reviews/{id}/decision"), &body).await {
            eprintln!("{}", output::safe(&error.to_string()));
        }
        Ok(())
    }
}
