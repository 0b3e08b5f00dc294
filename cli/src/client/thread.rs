//! `leasehold thread` and `leasehold memory`.

use anyhow::Result;
use leasehold_base::id::{Name, Tag, UserName};
use leasehold_engine::model::thread::{Memory, ThreadMessage};
use leasehold_wire::{page::Page, thread::ThreadOutline};
use reqwest::Method;

use super::{Connection, text};
use crate::output;

#[derive(clap::Args)]
pub struct ThreadArgs {
    #[command(subcommand)]
    command: ThreadCommand,
    /// Whose threads. Your own, unless stated
    #[arg(long, global = true)]
    owner: Option<UserName>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum ThreadCommand {
    /// List threads, newest first
    List {
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// Print a thread's messages
    Show { key: Tag },
    /// Erase a thread, with the payloads of its turns
    Erase { key: Tag },
}

pub fn path_of(key: &str) -> String {
    format!(
        "/v1/threads/{}",
        url::form_urlencoded::byte_serialize(key.as_bytes()).collect::<String>().replace('+', "%20")
    )
}

pub async fn threads(ThreadArgs { command, owner, connection }: ThreadArgs) -> Result<()> {
    let (client, whose) = (connection.client()?, [("owner", text(owner))]);
    match command {
        ThreadCommand::List { limit } => {
            connection.print(&client.list("/v1/threads", &whose, limit).await?, |page: &Page<ThreadOutline>| {
                let row = |it: &ThreadOutline| {
                    [it.key.to_string(), it.agent.to_string(), it.turns.to_string(), output::age(it.updated_at)]
                };
                output::table(["KEY", "AGENT", "TURNS", "IDLE"], page.items.iter().map(row), "There is no thread.");
            })
        }
        ThreadCommand::Show { key } => {
            let messages = client.list(&format!("{}/messages", path_of(&key)), &whose, usize::MAX).await?;
            connection.print(&messages, |page: &Page<ThreadMessage>| {
                for message in &page.items {
                    let files: String = message.files.iter().map(|file| format!(" [the file {}]", file.id)).collect();
                    output::line(format_args!("{}: {}{files}", message.role, output::safe_lines(&message.content)));
                }
            });
        }
        ThreadCommand::Erase { key } => {
            drop(client.respond(client.request(Method::DELETE, &path_of(&key)).query(&whose)).await?)
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct MemoryArgs {
    #[command(subcommand)]
    command: MemoryCommand,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum MemoryCommand {
    /// List what is remembered about you
    List,
    /// Add or change a memory
    Set { name: Name, content: String },
    /// Delete a memory
    Delete { name: Name },
}

pub async fn memories(MemoryArgs { command, connection }: MemoryArgs) -> Result<()> {
    let client = connection.client()?;
    let about = |method, name| client.request(method, &format!("/v1/memories/{name}"));
    match command {
        MemoryCommand::List => connection.print(&client.get("/v1/memories").await?, |page: &Page<Memory>| {
            let rows = page.items.iter().map(|it| [it.name.to_string(), it.content.clone()]);
            output::table(["NAME", "CONTENT"], rows, "Nothing is remembered.");
        }),
        MemoryCommand::Set { name, content } => {
            client.respond(about(Method::PUT, name).json(&serde_json::json!({"content": content}))).await?;
        }
        MemoryCommand::Delete { name } => drop(client.respond(about(Method::DELETE, name)).await?),
    }
    Ok(())
}
